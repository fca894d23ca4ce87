"""A report as HTML, PDF and diagrams."""
