"""The report of a comparison: what changed since the rules were made."""
