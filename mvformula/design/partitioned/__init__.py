"""Designs over Dask frames. Dask itself is imported only when one is given."""
