"""Tables that stay where they live: DuckDB, PostgreSQL and Spark."""
