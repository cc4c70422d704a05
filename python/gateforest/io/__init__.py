"""Files, AnnData, MuData, stores and Seurat objects. No other floor knows their layouts."""
