"""Cells to typed columns: numbers, dates, categories and ids, and their profiles."""
