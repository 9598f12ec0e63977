"""How well classes are told apart: the confusion table, its rates, and ROC curves."""
