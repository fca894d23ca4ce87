"""From an order log to a table with a row for each customer, as it stood on a given day."""
