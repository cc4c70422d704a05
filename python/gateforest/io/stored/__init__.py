"""Matrices that stay on disk or in Dask arrays, and the stores that hold them."""
