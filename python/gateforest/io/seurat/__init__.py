"""A Seurat object as R describes it, whether R called the core or the core started R."""
