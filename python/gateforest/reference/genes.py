"""Finding a reference's genes in a query."""

from dataclasses import dataclass

import numpy as np

from ..data import RNA
from ..data.normalised import Normalised
from ..errors import GateforestError, listing, warn
from ..names.genes import identifier_type
from .graph.features import gene_key, shared_features
from .reference import Reference

LEAST_SHARE, AMPLE_SHARE = 0.2, 0.6


@dataclass(frozen=True)
class QueryGenes:
    data: Normalised
    reference: Reference
    columns: np.ndarray
    """For each gene of the reference, its column in the query or -1."""

    @classmethod
    def find(cls, data: Normalised, reference: Reference) -> QueryGenes:
        features = data.cells.modalities[RNA].features
        place = {gene_key(features[i]): i for i in shared_features(data, RNA).tolist()}
        genes = cls(data, reference, np.array([place.pop(gene_key(name), -1) for name in reference.genes]))
        genes._check(features)
        return genes

    def read(self, rows: np.ndarray) -> np.ndarray:
        """The genes that the reference projects, NaN where the query lacks one."""
        columns = self.columns[self.reference.projected]
        values = np.full((len(rows), len(columns)), np.nan, dtype=np.float32)
        values[:, columns >= 0] = self.data.read(RNA, rows, columns[columns >= 0])
        return values

    def _check(self, features: list[str]) -> None:
        """Genes count by how much the reference's cells differ along them."""
        reference = self.reference
        weights = reference.components.loadings**2 @ reference.embedding.var(axis=0)
        found = self.columns[reference.projected] >= 0
        share = weights[found].sum() / weights.sum()
        if share >= AMPLE_SHARE:
            return
        lacking = [reference.genes[reference.projected[i]] for i in np.argsort(-weights) if not found[i]]
        text = (
            f"The query has {found.sum():,} of the {len(found):,} genes that the reference projects, with "
            f"{share:.0%} of their weight. It lacks {listing(lacking, 5)}."
        )
        if share >= LEAST_SHARE:
            warn(f"{text} Expect coarser labels.")
            return
        ours, theirs = (identifier_type(names) or "symbol" for names in (features, reference.genes))
        advice = (
            "Map all genes of the query, not a selection."
            if ours == theirs
            else f"The query's genes are named by {ours} and the reference's by {theirs}. Use the same names."
        )
        raise GateforestError(f"{text} Mapping needs {LEAST_SHARE:.0%}. {advice}")
