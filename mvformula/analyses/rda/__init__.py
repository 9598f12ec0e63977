"""Redundancy analysis."""
