"""R's objects from Python, through rpy2.

It reads the R package's seurat-*.R files, and never loads the package: reticulate inside rpy2 hangs at exit.
"""
