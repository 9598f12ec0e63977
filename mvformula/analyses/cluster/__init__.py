"""Cluster analysis: hierarchical methods and k-means."""
