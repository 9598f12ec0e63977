"""Statistics, with their tables and checks, that more than one family reports."""
