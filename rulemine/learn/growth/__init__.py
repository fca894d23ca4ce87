"""One grower, and the parts that make it each of five algorithms. Start at `recipes`."""
