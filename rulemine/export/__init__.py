"""Rules and scores as CSV, workbooks, Parquet and SQL."""
