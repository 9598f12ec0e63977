"""Repeated measures: a MANOVA of contrasts among the occasions."""
