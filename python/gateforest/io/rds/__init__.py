"""R's objects from Python, through rpy2. The files seurat-*.R are the R package's own, which is never
loaded: reticulate inside rpy2 hangs at exit."""
