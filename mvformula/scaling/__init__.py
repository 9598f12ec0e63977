"""Distance matrices, and multidimensional scaling."""
