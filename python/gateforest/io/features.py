"""What each feature of a matrix is, and what it is called."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from ..data import PROTEIN, RNA
from ..errors import GateforestError, listing
from ..names.antibodies import is_control
from ..names.genes import identifier_type
from .assays import is_antibody_assay, is_main_assay

GENE, ANTIBODY, HASHTAG = "Gene Expression", "Antibody Capture", "Multiplexing Capture"
LARGEST_PANEL, FEWEST_GENES = 1000, 20
_MARKED = re.compile(
    r"^(?:(?:Hu|Ms|Rt)+|(?i:adt|anti|prot))[-_.: ]"
    r"|(?i:total.?seq|[-_.|](?:adt|prot|pabo|ab)$)|[-_.|]A(?:HS|MM)\d{4}"
)
"""What vendors and pipelines add to an antibody's name, and never to a gene's."""
_ANTIBODY_NAME = re.compile(
    r"(?<![A-Za-z])(CD\d|Ig[ADEGM]|TCR|HLA.?DR$)|(?i:totalseq|isotype|^adt[_-]|[_-]adt$|pabo$)"
)
_GENE_ONLY_NAME = re.compile(r"CD3[DEG]|CD79[AB]|CD8B|Cd\d+[a-z]?\d?")
_TRANSCRIPT = re.compile(r"[|-](?:[NX][MR][-_]\d+|ENS[A-Z]*T\d+)[.\d]*[|-].*")
"""As in CD4|NM_000616.4|Reference_end, from BD's targeted panels."""


def antibody_share(names: Collection[str]) -> float:
    """The share of names that are spelled as antibodies usually are."""
    return sum(bool(_ANTIBODY_NAME.search(name)) for name in names) / max(len(names), 1)


def modality_of_features(features: Sequence[str]) -> str | None:
    """Whether a matrix with no name holds genes or antibodies. None when its features leave that open."""
    if len(features) > LARGEST_PANEL:
        return RNA
    share = antibody_share(features)
    if share <= 0.25:
        return RNA
    return PROTEIN if share >= 0.5 and not any(map(_GENE_ONLY_NAME.fullmatch, features)) else None


@lru_cache(maxsize=8)
def antibodies_among_genes(names: tuple[str, ...]) -> np.ndarray:
    """The features that their names mark as antibodies, with the controls beside them.

    None is, unless the others are plainly genes.
    """
    marked = np.array([_MARKED.search(name) is not None for name in names], dtype=bool)
    for step in (1, -1):
        for at in np.flatnonzero(marked).tolist():
            while 0 <= (at := at + step) < len(names) and not marked[at] and is_control(names[at]):
                marked[at] = True
    if marked.any():
        rest = [name for name, is_antibody in zip(names, marked, strict=True) if not is_antibody]
        many = len(rest) >= FEWEST_GENES and modality_of_features(rest) == RNA
        # BD marks every antibody, so there any other feature is a gene.
        from_bd = any(name.casefold().endswith("pabo") for name in names)
        marked &= bool(rest) and (many or from_bd or any(map(_GENE_ONLY_NAME.fullmatch, rest)))
    return marked


def feature_types(names: Sequence[str], table: pd.DataFrame) -> np.ndarray | None:
    """From the features' own table where it tells, and else from their names. None if neither does."""
    types = _listed_types(names, table)
    if types is None or not any(map(is_antibody_assay, set(types))):
        marked = antibodies_among_genes(tuple(feature_symbols(names, table, bare=False)))
        if marked.any():
            types = np.where(marked, ANTIBODY, GENE if types is None else types)
    return None if types is None else np.where(flagged_hashtags(table, len(names)), HASHTAG, types)


def flagged_hashtags(table: pd.DataFrame, count: int) -> np.ndarray:
    """Cell Ranger leaves these among the antibodies, and marks them with a tag."""
    if "hashtag" not in table:
        return np.zeros(count, dtype=bool)
    return table["hashtag"].astype(str).str.casefold().isin(["true", "1", "1.0"]).to_numpy()


def _listed_types(names: Sequence[str], table: pd.DataFrame) -> np.ndarray | None:
    # All but the first may hold something else, such as the genes' biotypes.
    for column in ("feature_types", "feature_type", "features_type", "modality", "Type"):
        if column in table and (
            column == "feature_types" or any(is_antibody_assay(str(kind)) for kind in table[column].unique())
        ):
            if untyped := [names[i] for i in np.flatnonzero(table[column].isna()).tolist()]:
                raise GateforestError(
                    f"var['{column}'] is missing for {len(untyped):,} features: {listing(untyped, 3)}. "
                    f"Set it to '{GENE}' or '{ANTIBODY}'."
                )
            codes, kinds = pd.factorize(table[column])
            return np.array([str(kind) for kind in kinds], dtype=object)[codes]
    return None


# By preference, and without case or punctuation.
_COLUMNS = (
    "genesymbols", "genesymbol", "symbol", "symbols", "hgncsymbol", "mgisymbol", "featurename", "genename",
    "genenames", "geneshortname", "externalgenename", "featuresymbol", "gene", "genes", "name", "index",
)  # fmt: skip


def feature_symbols(features: Sequence[str], table: pd.DataFrame | None, bare: bool = True) -> list[str]:
    """`features`, or their symbols if they are ids and `table`, with one row for each, has a column of them.

    Ids without symbols are returned as they are: they matter only once a gate names a gene. `bare` names
    lack the modality that MuData puts before all of them, and the transcript that BD puts after a gene.
    """
    names = [str(name) for name in (features.tolist() if isinstance(features, pd.Index) else features)]
    if bare and names:
        key = names[0].partition(":")[0] + ":"
        if is_main_assay(key) and all(name.startswith(key) for name in names):
            names = [name.removeprefix(key) for name in names]
        if any(map(_TRANSCRIPT.search, names[:: len(names) // 20 + 1])):
            names = [_TRANSCRIPT.sub("", name) for name in names]
    if table is None or identifier_type(names) is None:
        return names
    columns = {re.sub(r"[^a-z]", "", str(column).casefold()): column for column in table.columns}
    for column in (columns[name] for name in _COLUMNS if name in columns):
        symbols = [
            symbol if isinstance(symbol, str) and symbol else name
            for symbol, name in zip(table[column], names, strict=True)
        ]
        if identifier_type(symbols) is None:
            return symbols
    return names
