"""A saved model applied to a table: every row scored, or a ranked contact list."""
