"""Options in, messages out."""
