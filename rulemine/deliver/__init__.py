"""Tables as CSV, workbooks and Parquet, and files written so that a failed run spoils nothing."""
