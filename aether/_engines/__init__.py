"""Work on tables that do not fit in memory, done where they lie: in embedded DuckDB, or in Spark.

An engine only counts. What the counts prove is decided by the functions that audits in memory use.
"""
