"""Whole jobs, from a source and options to files."""
