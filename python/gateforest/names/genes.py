"""What a gene's name says about it."""

import re
from collections.abc import Sequence

_GENOME = re.compile(
    r"^(?:hg19|hg38|mm9|mm10|mm39|GRC[hm]\d\d)(?:[-_.]20\d\d[-_.]A)?[-_.]+(?=\w)", re.IGNORECASE
)
_SEX = (
    "XIST|TSIX|RPS4Y[12]|DDX3Y|EIF1AY|EIF2S3Y|KDM5D|UTY|USP9Y|ZFY[12]?|PRKY|NLGN4Y|TMSB4Y|TBL1Y|TXLNGY|"
    r"PCDH11Y|SRY|UBA1Y|TTTY\d+[A-Z]?|LINC00278"
)
_MITOCHONDRIAL = r"MT[-._](?:ND\d|ND4L|CO\d|ATP\d|CYT?B|RNR\d|T[A-Z]\d?)|MTRNR2L\d+"
# A number follows the segment's letter, which keeps out the constant genes IGHD and TRDC.
_SEGMENTS = r"(?:IG[HKL]|TR[ABGD])(?:[VDJ]\d|V[IV]+(?:[-._]|OR)).*|TR[BG]V[AB]|TRGJP\d?"
_NUISANCE = re.compile(rf"(?:{_SEX}|{_MITOCHONDRIAL})(?:[-.]\d)?|{_SEGMENTS}", re.IGNORECASE)
_IDENTIFIERS = {
    "Ensembl": re.compile(r"ENS[A-Z]*[GT]\d{6,}(?:\.\d+)?"),
    "RefSeq": re.compile(r"[NX][MR][-_]\d+(?:\.\d+)?"),
    "Entrez": re.compile(r"\d+"),
}


def gene_symbol(feature: str) -> str:
    """Without the genome's name, which Cell Ranger puts in front when it maps to several."""
    return _GENOME.sub("", feature)


def is_nuisance_gene(feature: str) -> bool:
    """Whether a human or mouse gene tells donors or clones apart: sex, mitochondrial and V(D)J genes."""
    return _NUISANCE.fullmatch(gene_symbol(feature)) is not None


def identifier_type(features: Sequence[str]) -> str | None:
    """The kind of id that most of these features are, or None if they are symbols."""
    # Recent references name a third of their genes by id for want of a symbol, so a majority is too few.
    sample = [gene_symbol(feature) for feature in features[:: len(features) // 1000 + 1]]
    for kind, pattern in _IDENTIFIERS.items():
        if sum(pattern.fullmatch(name) is not None for name in sample) > 0.8 * len(sample):
            return kind
    return None
