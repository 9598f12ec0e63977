"""Cross-validation: the folds, the refits, and what the held-out rows show."""
