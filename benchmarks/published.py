"""For each task that is kept as an AnnData file: the published labels that each subset is scored against."""

_STAGES = {"naive": "Naive", "TCM": "Central Memory", "TEM": "Effector Memory", "TEMRA": "Effector"}
PUBLISHED = {
    "covid": {
        "B": ["B_Mem", "B_Naive"],
        "Plasmablast": ["Plasmablast"],
        "NK": ["NK"],
        "Classical": ["Mono_Classical"],
        "Nonclassical": ["Mono_Nonclassical"],
        "CD4 T": ["CD4_Mem", "CD4_Naive"],
        "CD8 T": ["CD8_Mem", "CD8_Naive"],
        "MAIT": ["CD8_Va7.2"],
        "Vd2 T": ["T_Vd2"],
    },
    "mouse": {
        "Follicular B": ["Mature B"],
        "Transitional B": ["Transitional B"],
        "Marginal zone B": ["MZ B"],
        "B1": ["B1 B"],
        "CD4 conventional": ["CD4 T"],
        "Treg": ["Tregs"],
        "CD8 naive": ["CD8 T"],
        "CD8 memory": ["CD122+ CD8 T"],
        "NK": ["NK"],
        "cDC": ["cDC1s", "cDC2s"],
        "pDC": ["pDCs"],
    },
    "doublets": {
        "CD4 T": ["CD3+CD4+"],
        "CD8 T": ["CD3+CD8+"],
        "Monocyte": ["CD14+CD16-"],
        "B": ["CD19+"],
        "NK": ["CD56+CD16+", "CD56+CD16-"],
    },
    "hao": {"CD4 T": ["CD4 T"], "CD8 T": ["CD8 T"], "Monocyte": ["Mono"], "NK": ["NK"], "B": ["B"]},
    "sorted": {
        "B": ["CD19+ B"],
        "NK": ["CD56+ NK"],
        "Monocyte": ["CD14+ Monocyte"],
        "CD8 T": ["CD8+ Cytotoxic T", "CD8+/CD45RA+ Naive Cytotoxic"],
        "CD4 T": ["CD4+ T Helper2", "CD4+/CD45RO+ Memory", "CD4+/CD25 T Reg", "CD4+/CD45RA+/CD25- Naive T"],
    },
    "hipc": {f"{t} {stage}": [f"{t} {label}"] for t in ("CD4", "CD8") for stage, label in _STAGES.items()},
}
