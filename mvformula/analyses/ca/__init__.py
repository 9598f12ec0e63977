"""Correspondence analysis of a cross table, or of two variables."""
