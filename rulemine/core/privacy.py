"""The limits of what is private. `table/prepare/privacy.py` enforces them."""

# Text that fewer customers share is never stored or shown.
FEWEST_SHARING = 5
# A smaller table is a teaching one, whose tree has to match the textbook's.
FEWEST_ROWS_PRIVATE = 200
