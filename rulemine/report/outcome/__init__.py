"""The report of an outcome: who stands out, and whom it pays to contact."""
