"""Permutational analysis of variance of distances."""
