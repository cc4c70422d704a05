# Human blood mononuclear cells.
# `gate` is used where its antibodies work, and `genes` where they are missing, dead or faint.
# Of the terms joined by | or listed in atleast() and optional(), those that the data has are used.
name: pbmc
species: human
subsets:
  T:
    ontology: CL:0000084
    gate: (CD3+ | TCRab+) optional(CD19-, CD14-)
    genes: (CD3D+ | CD3G+ | CD3E+) optional(TYROBP-, MS4A1-)
    subsets:
      CD4 T:
        ontology: CL:0000624
        gate: CD4+ optional(CD8-)
        genes: (CD4+ | CD40LG+ | IL7R+ | CCR7+ | FOXP3+) optional(CD8A-, CD8B-, KLRD1-)
        subsets:
          CD4 naive:
            ontology: CL:0000895
            gate: CD45RA+ optional(CD45RO-, CD25-)
            genes: CCR7+ S100A4- optional(FOXP3-)
          CD4 memory:
            ontology: CL:0000897
            gate: (CD45RO+ | CD45RA-) (CD25- | CD127+)
            genes: S100A4+ FOXP3- optional(RTKN2-)
          Treg:
            ontology: CL:0000792
            gate: CD25+ CD127- optional(CD69-)
            genes: FOXP3+
      CD8 T:
        ontology: CL:0000625
        gate: CD8+ optional(CD4-, TCRgd-, TCRVd2-)
        genes: CD8A+ | CD8B+
        subsets:
          # CD45RA alone would take in the effector cells that express it again.
          CD8 naive:
            ontology: CL:0000900
            gate: CD45RA+ (CD27+ | CD62L+ | CCR7+) optional(CD45RO-, CD57-)
            genes: (CCR7+ | LEF1+) CCL5-
          CD8 memory:
            ontology: CL:0000909
            gate: CD45RO+ | CD45RA- | CD27- | CD57+
            genes: CCL5+
            subsets:
              # The ontology has no term for the MAIT cells among CD8 memory cells.
              CD8 MAIT:
                ontology: CL:0000909
                gate: CD161+ optional(TCRVa7.2+)
                genes: SLC4A10+ optional(KLRB1+)
              CD8 conventional memory:
                ontology: CL:0000909
                gate: CD161- | TCRVa7.2-
                genes: SLC4A10- optional(KLRB1-)
      Gamma-delta T:
        ontology: CL:0000798
        gate: (TCRgd+ | TCRVd2+) optional(CD4-, TCRVa7.2-)
        genes: TRDC+ (TRGC1+ | TRGC2+ | TRDV2+) optional(CD8B-)
  B:
    ontology: CL:0000236
    gate: (CD19+ | CD20+) optional(CD3-, CD14-)
    genes: (MS4A1+ | CD79A+) optional(CD3D-, FCN1-, TNFRSF17- | MS4A1+)
    subsets:
      Naive B:
        ontology: CL:0000788
        gate: CD27- optional(IgD+)
        genes: TCL1A+ optional(CD27-, TNFRSF13B-)
      Memory B:
        ontology: CL:0000787
        gate: CD27+
        genes: TCL1A- (CD27+ | TNFRSF13B+)
  Plasmablast:
    ontology: CL:0000980
    gate: (rna:TNFRSF17+ | CD138+) optional(CD38+, rna:MZB1+, rna:MS4A1-, CD3-, CD14-)
    genes: MZB1+ JCHAIN+ IL3RA- optional(CD3D-)
  NK:
    ontology: CL:0000623
    gate: (CD56+ | CD335+) CD3- optional(CD5-, CD19-, CD14-, CD33-)
    genes: atleast(2, GNLY+, KLRF1+, KLRD1+, NCAM1+) (CD3D- | CD3G- | TYROBP+) optional(CD8B-, CST3-)
    subsets:
      CD56-dim NK:
        ontology: CL:0000939
        gate: CD16+
        genes: FCGR3A+
      CD56-bright NK:
        ontology: CL:0000938
        gate: CD16- CD56+
        genes: FCGR3A- (XCL1+ | GZMK+)
  Myeloid:
    ontology: CL:0000766
    gate: (CD14+ | CD33+ | CD11c+ | CD163+ | rna:CST3+) optional(CD3-, CD19-, CD56-, CD326-)
    genes: atleast(2, LYZ+, CST3+, FCN1+, AIF1+) optional(AIF1+ | FCER1G+, CD3D-, MS4A1-, LILRA4-)
    subsets:
      Monocyte:
        ontology: CL:0000576
        gate: (CD14+ | CD16+) optional(CD1c-)
        genes: (VCAN+ | S100A12+ | CD14+ | FCGR3A+) optional(FCER1A-)
        subsets:
          CD14 monocyte:
            ontology: CL:0002057
            gate: CD14+ CD16-
            genes: (VCAN+ | S100A12+ | CD14+) FCGR3A-
          CD16 monocyte:
            ontology: CL:0002396
            gate: CD16+
            genes: FCGR3A+
      cDC:
        ontology: CL:0000782
        gate: (CD1c+ | CD370+ | FceRIa+) CD14- optional(CD16-)
        genes: (FCER1A+ | CD1C+ | CLEC10A+ | CLEC9A+) optional(S100A12-, FCGR3A-)
        subsets:
          cDC1:
            ontology: CL:0002394
            gate: (CD370+ | XCR1+ | CD141+) optional(CD1c-)
            genes: CLEC9A+ | XCR1+
          cDC2:
            ontology: CL:0002399
            gate: CD1c+ | FceRIa+
            genes: CD1C+ | FCER1A+ | CLEC10A+
  pDC:
    ontology: CL:0000784
    gate: (CD303+ | CD123+) optional(CD304+, HLA-DR+, CD11c-, CD3-, CD19-)
    genes: atleast(2, LILRA4+, CLEC4C+, IL3RA+) optional(CD3D-, MS4A1-, FCN1-)
  # Endothelial and stromal cells have CD34 too, and some NK cells have SPINK2.
  Progenitor:
    ontology: CL:0008001
    gate: CD34+ optional(CD3-, CD19-, CD14-, CD11c-, CD146-, Podoplanin-)
    genes: (CD34+ | SPINK2+) optional(CD3D-, MS4A1-, FCN1-, NKG7-)
  # By their genes, since platelets stick to other cells and lend them CD41.
  Platelet:
    ontology: CL:0000233
    gate: (rna:PPBP+ | rna:PF4+) optional(rna:PTPRC-, rna:LYZ-, CD3-, CD14-, CD19-, CD56-)
  Red cell:
    ontology: CL:0000232
    gate: CD235a+ optional(CD45-, CD3-, CD14-, CD19-)
    genes: atleast(2, HBB+, HBA1+, AHSP+, CA1+, ALAS2+) optional(CD3D-, MS4A1-, LYZ-, NKG7-)
