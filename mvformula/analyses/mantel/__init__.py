"""The Mantel test: whether two sets of distances between the same points go together."""
