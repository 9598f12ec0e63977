"""Principal components, factor analysis and principal component regression."""
