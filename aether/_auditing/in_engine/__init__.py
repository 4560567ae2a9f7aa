"""Audits of tables that are counted where they lie, in DuckDB or Spark.

An engine only counts. What the counts prove is decided by `floors`, as for an audit in memory.
"""
