"""From a file, a frame, a database or an order log to the typed rows that a question is asked of."""
