"""A mapping's results into an AnnData or a MuData."""

import pandas as pd
from anndata.utils import make_index_unique

from ...reference import Mapped, Reference
from ...workflows.reference import Names
from .fields import Fields
from .layout import IMPUTED, Data

LEDGER = "gateforest_mapping"


class Destination:
    """Creating it fails, before any work is done, if the fields are the user's own."""

    def __init__(self, data: Data, reference: Reference, key: str | None, overwrite: bool) -> None:
        self.reference, self.names = reference, Names(reference, key, "key_added")
        self.fields = Fields(data, LEDGER, self.names.key, overwrite)
        self.slots = [f"X_{self.names.stem}_spca", f"X_{self.names.stem}_umap"]
        self.slots += [IMPUTED + self.names.protein_suffix] * bool(reference.antibodies)
        self.fields.require_free(obs=self.names.columns, obsm=self.slots)

    def write(self, mapped: Mapped) -> None:
        # A column's name becomes an HDF5 key.
        antibodies = pd.Index([name.replace("/", "_") for name in self.reference.antibodies], dtype=object)
        protein = pd.DataFrame(mapped.protein, self.fields.data.obs_names, make_index_unique(antibodies))
        values = mapped.embedding, mapped.umap, protein
        self.fields.write(self.names.table(mapped), obsm=dict(zip(self.slots, values, strict=False)))
