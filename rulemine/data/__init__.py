"""Files and data frames to typed tables, and tables to examples to learn from."""
