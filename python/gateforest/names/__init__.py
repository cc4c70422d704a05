"""Reading the names of antibodies and genes, and finding the feature that a marker means."""

RNA, PROTEIN = "rna", "prot"
"""What genes and antibodies are called as modalities."""
