"""From a formula and a table to blocks of numbers: the only layer that touches patsy or reads a frame."""
