"""Matrices on disk or in Dask arrays, as sources of blocks."""
