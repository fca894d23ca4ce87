"""Plain, checked rules from a customer table."""
