"""The reliability of a scale, and of the scales that a factor solution suggests."""
