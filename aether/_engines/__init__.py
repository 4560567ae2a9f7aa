"""SQL over tables that need not fit in memory: in embedded DuckDB, or in the user's Spark session."""
