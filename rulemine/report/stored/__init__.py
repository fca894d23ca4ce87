"""The stored forms of a report, which are promises to its readers and stand apart from its blocks."""
