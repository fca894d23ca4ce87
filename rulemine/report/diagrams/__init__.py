"""A tree or a scorecard as a diagram."""
