"""A formula applied to a table: the rows in use, and blocks of the design matrix."""
