"""A model's rules, and the rows that they match."""
