import random
from pathlib import Path

import pandas as pd
import pytest
from gateforest.names import matching as names
from gateforest.names.antibodies import antibody_key, antigen_key, genes_of, is_control, is_isotype
from gateforest.names.genes import identifier_type, is_nuisance_gene
from gateforest.names.matching import closest_features, match_feature
from gateforest.names.spelling import as_seurat, spelling

SPELLINGS = {
    "CD3": "CD3_TotalSeqB;CD3-TotalSeqB;adt_CD3;CD3-AB;Hu.CD3-UCHT1;anti-human CD3;"
    "CD3_AACAAGACCCTTGAG;cd3;CD3\u03b5;"
    "TotalSeq\u2122-C0034 anti-human CD3 Antibody;CD3:SK7|CD3E|AHS0033|pAbO;prot:CD3;"
    "CD3_TotalSeqB.1;HuMsRt.CD3",
    "HLA-DR": "HLA.DR;HLA_DR;HLADR;MHCII (HLA-DR);HLA-DR|CD74|AHS0035|pAbO",
    "CD8": "CD8a;CD8A;CD8\u03b1;Ms.CD8a-53.6.7",
    "CCR7": "CD197;CD197-CCR7;CCR7 (CD197);CD197..CCR7.",
    "PD-1 (CD279)": "PD1;CD279;PD-1_TotalSeqB;CD279_PD1;PDCD1",
    "CD14": "CD14.1;CD14-1",
    "CD45RA": "CD45-RA;CD45RA|PTPRC|AHS0009|pAbO;CD45RA-PTPRC",
    "TCRab": "TCR.a.b;TCR-ab;TCR \u03b1/\u03b2;TCR alpha/beta",
    "TCRgd": "TCR.g.d;TCR-gd-B1",
    "CD45.1": "CD45-1;Ms.CD45_1;CD45.1_TotalSeqC;Ly5.1",
    "B220": "CD45R/B220;CD45R",
    "Unheard-of7": "Hu.unheard.of7_TotalSeqA;Unheard-of7.1",
}


def found(name, features, kind="antibody"):
    return [features[position] for position in match_feature(name, features, kind=kind).positions]


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_is_found_as_typed_and_as_seurat_stores_it(name):
    for feature in SPELLINGS[name].split(";"):
        for stored in (feature, as_seurat(feature)):
            match = match_feature(name, ["CD33", stored, "CD4"], kind="antibody")
            assert match == ((1,), as_seurat(stored) == name), stored


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("CD3", "CD33;CD31;CD3z;CD38-AB;CD3-CD19;pCD3;CD3_isotype"),
        ("CD4", "CD45RA;CD40;CD44-1;CD41"),
        ("CD45", "CD45RO;CD45 RA;CD45R;CD45.1;CD45.2;Ms.CD45-1;CD45_Hashtag1"),
        ("CD45.1", "CD45;CD45.2;CD451"),
        ("CD41", "CD4-1;CD4.1"),
        ("CD4-1", "CD4;CD4-2;CD41"),
        ("CD8", "CD8b;CD8-beta;CD80"),
        ("CD11", "CD11b;CD11-c"),
        ("CD11a", "CD11a/CD18"),
        ("CD40", "CD40L;CD40 Ligand"),
        ("PD-1", "PD-L1;PD-1H"),
        ("OX40", "OX40L;OX40-ligand"),
        ("HLA-DR", "HLA-DR-DP-DQ;HLA-DQ;DR3"),
        ("IgG", "IgG1;IgG2a_control;Hamster IgG"),
        ("Galectin", "Galectin-9;Galectin.1"),
        ("TCR", "TCRab;TCR Vd2"),
        ("CD3-CD19", "CD3;CD19"),
        ("??", "--;.."),
    ],
)
def test_no_match_by_prefix_or_substring(name, others):
    assert found(name, others.split(";")) == []


def test_an_exact_name_beats_a_spelling_and_that_an_alias():
    assert match_feature("CD8", ["CD8a", "CD8-AB", "CD8"], kind="antibody") == ((2,), True)
    assert match_feature("CD8_x|y", ["CD8", "CD8-x-y"], kind="antibody") == ((1,), True)
    assert found("CD8", ["CD8a_TotalSeqB", "CD8_TotalSeqB"]) == ["CD8_TotalSeqB"]
    assert found("CD8a", ["Hu.CD8a-RPA.T8", "Hu.CD8-SK1"]) == ["Hu.CD8a-RPA.T8"]


@pytest.mark.parametrize(
    ("name", "clones"),
    [("CD4", "CD4-1 CD4-2"), ("CD4", "CD4.1 CD4.2"), ("CD45", "CD45-1 CD45-2"), ("CD8b", "CD8b-1 CD8b-2")],
)
def test_two_clones_are_both_returned_and_can_be_picked(name, clones):
    clones = clones.split()
    assert found(name, clones) == clones
    assert found(f"{name}_2", clones) == clones[1:]
    assert len(set(map(antigen_key, clones))) == 1
    assert len(set(map(antibody_key, clones))) == 2


def test_spellings_of_one_antibody_share_a_key():
    assert len({antibody_key(name) for name in ("CD14", "CD14.1", "CD14_TotalSeqB", "Hu.CD14")}) == 1
    assert antibody_key("Rat IgG1 isotype") != antibody_key("Mouse IgG1 isotype")


def test_a_typing_mistake_gets_the_closest_names():
    panel = ["CD3_TotalSeqB", "CD45RA_TotalSeqB", "TIGIT_TotalSeqB"]
    assert found("CD54RA", panel) == []
    assert closest_features("CD54RA", panel, kind="antibody")[0] == "CD45RA_TotalSeqB"
    assert closest_features("CD20", ["CD200", "Ms4a1", "ACTB"], kind="gene") == ["Ms4a1", "CD200"]


def test_genes_match_without_genome_or_case_but_never_by_alias():
    genes = ["hg19_CD3D", "GRCh38-HLA-DRA", "mm10___Cd4", "MS4A1", "MTTP", "AL627309.1", "CD8A", "Cd8a"]
    for name, expected in {"CD3D": 0, "HLA.DRA": 1, "CD4": 2, "Cd8a": 7, "CD8A": 6}.items():
        assert found(name, genes, "gene") == [genes[expected]]
    assert not any(found(name, genes, "gene") for name in ("CD3", "CD20", "MT-TP", "AL627309"))


def test_ids_are_told_from_symbols():
    ids = [f"ENSG{i:011d}.2" for i in range(50)]
    assert identifier_type(ids) == identifier_type(["mm10_ENSMUSG00000000001"]) == "Ensembl"
    assert identifier_type(["915", "920"]) == "Entrez"
    assert identifier_type(ids + [f"CD{i}" for i in range(50)]) is identifier_type([]) is None


def test_controls():
    isotypes = [
        "IgG1_control_TotalSeqB",
        "IgG1.K.Isotype.Control",
        "Rat-IgG2b",
        "mIgG2a",
        "IgG1",
        "Isotype-MOPC.21",
    ]
    tags = ["HTO28_5P", "HTO-A", "Hashtag1", "anti-human Hashtag 2", "CMO301", "SampleTag01_hs"]
    markers = ["IgG", "IgG Fc", "IgM", "Ms.IgM", "anti-mouse IgG1", "Hu.IgG1", "CD3_mIgG1", "TIGIT", "CD45"]
    assert list(filter(is_isotype, isotypes + tags + markers)) == isotypes
    assert list(filter(is_control, isotypes + tags + markers)) == isotypes + tags


def test_nuisance_genes():
    nuisance = (
        "XIST Xist RPS4Y1 Ddx3y MT-CO1 mt-Nd4l hg19_MT-CYB MT-TL1 TRAV1-2 Trbv13-1 IGHD3-10 IGKJ1 IGLVI-70"
    )
    others = "IGHD IGHM TRAC TRDC TRBC1 IGKC JCHAIN TRADD TRAF1 MT2A MTOR RPS4X IGLL5 Traf3 CD3D"
    assert list(filter(is_nuisance_gene, f"{nuisance} {others}".split())) == nuisance.split()


def test_genes_of_an_antibody():
    assert genes_of("CD56_TotalSeqB") == ("NCAM1",)
    assert genes_of("CD45RA") == genes_of("IgG1_control") == genes_of("unknown") == ()


def test_no_name_in_the_alias_table_means_two_antigens():
    lines = Path(names.__file__).with_name("antigens.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.partition(" = ")[0].split(", ") for line in lines if line and line[0] != "#"]
    for row in rows:
        assert {antigen_key(name) for name in row} == {spelling(row[0])}
    assert len({spelling(row[0]) for row in rows}) == len(rows)


@pytest.fixture(scope="module")
def published(real_data):
    tables = [pd.read_csv(path, dtype=str) for path in sorted((real_data / "antibody_names").glob("*.csv"))]
    return pd.concat(tables).dropna(subset="Antigen").reset_index(drop=True)


@pytest.fixture(scope="module")
def panels(real_data):
    panels = {"asap": list(pd.read_csv(real_data / "asap_cite_adt.csv.gz", nrows=0).columns[3:])}
    for name in ("eccite500", "neurips_cite600", "pbmc5k", "teaseq1k", "triana_abseq250"):
        table = pd.read_csv(real_data / name / "features.tsv.gz", sep="\t", header=None)
        panels[name] = list(table[1][table[2] != "Gene Expression"])
    return panels


def test_published_spellings_of_one_product_are_one_antigen(published):
    markers = published[~published.Antigen.map(is_control)]
    products = markers.groupby("Cat_Number").Antigen.agg(lambda spelled: len(set(map(antigen_key, spelled))))
    assert (products == 1).mean() > 0.98


def test_published_antigens_with_different_genes_stay_apart(published):
    known = published[published.Antigen.str.match(r"CD\d")].dropna(subset="HGNC_SYMBOL")
    genes = known.groupby(known.Antigen.map(antigen_key)).HGNC_SYMBOL.nunique()
    # Each of these binds several gene products, of which the studies list different ones.
    assert set(genes.index[genes > 1]) <= {"cd42b", "cd66ace", "cd158b"}


def test_the_genes_of_published_cd_antigens_agree(published):
    known = published[published.Antigen.str.fullmatch(r"CD\d+[a-z]?")].dropna(subset="HGNC_SYMBOL")
    listed = known.groupby("Antigen").HGNC_SYMBOL.agg(lambda genes: set(", ".join(genes).split(", ")))
    ours = {antigen: set(genes_of(antigen)) for antigen in listed.index if genes_of(antigen)}
    assert len(ours) > 0.95 * len(listed)
    assert {antigen for antigen, genes in ours.items() if not genes & listed[antigen]} == set()


def test_a_published_clone_does_not_change_a_cd_antigen(published):
    pairs = published[published.Antigen.str.match(r"CD\d+[a-z]?(?:$| \()")][["Antigen", "Clone"]].dropna()
    assert len(pairs) > 1000
    assert [(a, c) for a, c in pairs.to_numpy() if antigen_key(f"Hu.{a}-{c}") != antigen_key(a)] == []


def test_published_isotype_controls_are_recognised(published):
    studies = published.dropna(subset="Isotype_Control")
    flagged = studies.Isotype_Control == "TRUE"
    assert studies.Antigen[flagged].map(is_isotype).all()
    assert all(name.startswith("IgG") for name in studies.Antigen[~flagged] if is_control(name))


def test_real_panels_give_the_expected_antibodies(panels):
    expected = {
        "asap": {
            "CD3": "CD3-1;CD3-2",
            "CD8": "CD8",
            "CD56": "CD56(NCAM);CD56(NCAM)Recombinant",
            "c-Kit": "CD117(c-kit)",
        },
        "eccite500": {
            "CD127": "IL7Ralpha (CD127)",
            "CD279": "PD-1 (CD279);PD1 (CD279)",
            "HLA-DR": "MHCII (HLA-DR)",
        },
        "neurips_cite600": {"CD8a": "CD8", "Va7.2": "TCRVa7.2", "FcERI": "FceRIa"},
        "pbmc5k": {"CCR7": "CD197_TotalSeqB", "CD279": "PD-1_TotalSeqB", "NKp46": "CD335_TotalSeqB"},
        "teaseq1k": {"TCRgd": "TCR.g.d", "HLA-DR": "HLA.DR", "CXCR5": "CD185"},
        "triana_abseq250": {
            "CD161": "CD161.DX12-AB",
            "CD16": "CD16-AB",
            "HLA-DR": "HLA.DR-AB",
            "CD366": "Tim3-AB",
        },
    }
    for panel, markers in expected.items():
        assert {name: ";".join(found(name, panels[panel])) for name in markers} == markers
    assert [sum(map(is_control, panel)) for panel in panels.values()] == [0, 6, 0, 3, 1, 0]


def test_order_and_seurat_renaming_change_no_match(panels):
    asked = sorted({name for panel in panels.values() for name in panel})[::4]
    for panel in panels.values():
        renamed = random.Random(0).sample([as_seurat(name) for name in panel], len(panel))
        for name in asked:
            assert sorted(found(name, renamed)) == sorted(map(as_seurat, found(name, panel)))
