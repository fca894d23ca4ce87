"""A typed table to examples: the outcome, the columns to learn from, and the hold-out."""
