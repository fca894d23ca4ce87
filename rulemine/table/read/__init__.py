"""Files and data frames to a grid of cells under their column names."""
