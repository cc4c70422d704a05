"""Where genes lie, and which of them each chromosome or region holds."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import GateforestError, listing
from ...names.genes import gene_symbol

_COLUMNS = {
    "gene": ("gene", "genename", "symbol", "genesymbol", "hgncsymbol", "mgisymbol", "externalgenename"),
    "chromosome": ("chromosome", "chromosomename", "chrom", "chr", "seqnames", "seqname"),
    "start": ("start", "startposition", "chromstart", "genestart"),
}
_REGION = re.compile(r"([\w.]+)(?::(\d*)-(\d*))?")


class Region(NamedTuple):
    chromosome: str
    """Without "chr"."""
    start: float = 0
    end: float = np.inf

    def holds(self, located: pd.DataFrame) -> np.ndarray:
        """A gene belongs where it starts. The end is left out, so that two arms may share a centromere."""
        within = (located["chromosome"] == self.chromosome).to_numpy(dtype=bool, na_value=False)
        if (self.start, self.end) == (0, np.inf):
            return within
        if located["start"][within].isna().any():
            raise GateforestError("For part of a chromosome, `positions` needs each gene's `start`.")
        return within & located["start"].between(self.start, self.end, inclusive="left").to_numpy()


def parse_regions(regions: Mapping[str, str]) -> dict[str, Region]:
    if not isinstance(regions, Mapping):
        raise GateforestError('`regions` must give each region a name, such as "1p" for "chr1:0-123400000".')
    parsed = {}
    for name, text in regions.items():
        match = _REGION.fullmatch(re.sub(r"[\s,]", "", str(text)))
        region = match and Region(_chromosome(match[1]), float(match[2] or 0), float(match[3] or "inf"))
        if not region or region.start >= region.end:
            raise GateforestError(
                f"The region '{name}' is {text!r}. Write it in base pairs, as \"chr1:0-123400000\", or as "
                '"chr19:26200000-" to reach the end.'
            )
        if not re.fullmatch(r"\w[\w.]*", str(name)) or name == "rest":
            raise GateforestError(f"A region's name is letters, digits, '.' and '_', and can't be '{name}'.")
        parsed[str(name)] = region
    return parsed


def locate(genes: Sequence[str], positions: pd.DataFrame) -> pd.DataFrame:
    """The `chromosome` and `start` of each gene. Missing if it is unlisted, or on two chromosomes."""
    found = {wanted: _column(positions, names) for wanted, names in _COLUMNS.items()}
    if found["chromosome"] is None:
        raise GateforestError(
            f"`positions` needs the columns 'gene', 'chromosome' and 'start'. It has {listing(positions)}."
        )
    if positions.empty:
        raise GateforestError("`positions` lists no genes.")
    names = positions.index if found["gene"] is None else found["gene"]
    table = pd.DataFrame(
        {
            "gene": [_key(name) for name in names],
            "chromosome": [_chromosome(name) for name in found["chromosome"]],
            "start": np.nan if found["start"] is None else _numbers(found["start"]),
        }
    )
    # Patches and alternative haplotypes repeat the genes of the chromosomes.
    table = table[table["chromosome"].str.fullmatch(r"\d+[A-Z]?|[XYZW]|[IVX]+") & (table["gene"] != "")]
    table = table.sort_values("start").drop_duplicates(["gene", "chromosome"])
    table = table.drop_duplicates("gene", keep=False).set_index("gene")
    located = table.reindex([_key(gene) for gene in genes]).reset_index(drop=True)
    if located["chromosome"].isna().all():
        raise GateforestError(
            f"`positions` places none of the data's genes on a chromosome. It has {listing(names[:3])} on "
            f"{listing(found['chromosome'][:3])}, and the data has {listing(genes[:3])}. "
            "Name the genes alike, in a column 'gene', and the chromosomes as '1' or 'chr1'."
        )
    return located


def chromosomes(located: pd.DataFrame) -> dict[str, Region]:
    names = sorted(located["chromosome"].dropna().unique(), key=lambda n: (not n[0].isdigit(), len(n), n))
    return {f"chr{name}": Region(name) for name in names}


def is_autosomal(located: pd.DataFrame) -> np.ndarray:
    return (located["chromosome"].notna() & ~located["chromosome"].isin(list("XYZW"))).to_numpy()


def _column(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray | None:
    plain = [re.sub(r"[^a-z]", "", str(column).casefold()) for column in table.columns]
    return next(
        (table.iloc[:, plain.index(name)].to_numpy(dtype=object) for name in names if name in plain), None
    )


def _numbers(values: np.ndarray) -> np.ndarray:
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    if len(text := values[np.isnan(numbers) & ~pd.isna(values)]):
        raise GateforestError(f"The genes' `start` must be numbers of base pairs, not {listing(text, 3)}.")
    return numbers


def _key(gene: object) -> str:
    """Seurat writes '-' for '_'."""
    return gene_symbol(gene.strip()).replace("_", "-") if isinstance(gene, str) else ""


def _chromosome(name: object) -> str:
    return str(name).strip().upper().removeprefix("CHR").removesuffix(".0")
