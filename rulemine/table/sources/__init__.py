"""Where the rows are: in memory, or in an engine."""
