"""Simulated blood cells, and a hierarchy for them."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..data import PROTEIN, RNA
from ..data.modality import row_blocks
from ..errors import GateforestError
from . import blood

if TYPE_CHECKING:
    from mudata import MuData

from ..hierarchy import Hierarchy

GENES = [*(gene for genes in blood.GENE_PROGRAMMES for gene in genes.split()), *blood.BACKGROUND_GENES]


def simulate(cells: int = 3000, *, seed: int = 0, batches: int = 2) -> MuData:
    """Simulate raw CITE-seq counts of eight blood cell types.

    Antibodies have a background that varies by cell, and each batch has its own background, staining
    strength, depth and mix of types. Genes have ambient RNA. Naive and memory T cells lie on a continuum.

    Parameters
    ----------
    cells
        The number of cells.
    seed
        The same seed gives the same data.
    batches
        The number of batches, of equal size.

    Returns
    -------
    A MuData with `rna` and `prot`, `obs["batch"]`, and each cell's type in `obs["truth"]`.
    The types are the leaves of `hierarchy`.
    """
    from anndata import AnnData

    from ..io.scverse.creation import as_mudata

    for name, value, least in (("cells", cells, 1), ("batches", batches, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise GateforestError(f"`{name}` must be a whole number from {least}, not {value!r}.")
    rng = np.random.default_rng(seed)
    batch = np.arange(cells) * batches // cells
    mixes = rng.dirichlet(200 * np.array(list(blood.SHARES.values())), size=batches)
    types = (rng.random(cells)[:, None] > mixes.cumsum(axis=1)[batch, :-1]).sum(axis=1)
    states = _states(types, rng)
    obs = pd.DataFrame(
        {
            "batch": pd.Categorical.from_codes(batch, [f"batch{n + 1}" for n in range(batches)]),
            "truth": pd.Categorical.from_codes(types, list(blood.SHARES)),
        },
        index=[f"cell{n + 1}" for n in range(cells)],
    )
    counts = {
        RNA: (_gene_counts(states, batch, rng), GENES),
        PROTEIN: (_antibody_counts(states, batch, rng), list(blood.ANTIBODIES)),
    }
    modalities = {
        name: AnnData(matrix, obs=obs[[]], var=pd.DataFrame(index=features))
        for name, (matrix, features) in counts.items()
    }
    return as_mudata(modalities, obs)


def _states(types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each cell as a blend of types: some T cells are part of the way to a neighbouring state."""
    names = list(blood.SHARES)
    neighbour = np.arange(len(names))
    for one, other in (("CD4 naive", "CD4 memory"), ("CD8 naive", "CD8 memory")):
        neighbour[[names.index(one), names.index(other)]] = names.index(other), names.index(one)
    neighbour[names.index("Treg")] = names.index("CD4 memory")
    drift = np.where(rng.random(len(types)) < 0.15, rng.uniform(0, 0.5, len(types)), 0)[:, None]
    pure = np.eye(len(names))
    return (1 - drift) * pure[types] + drift * pure[neighbour[types]]


def _antibody_counts(states: np.ndarray, batch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    bound = np.expm1(states @ np.log1p(np.array(list(blood.ANTIBODIES.values())).T))
    cells, width = bound.shape
    per_batch = (batch.max() + 1, width)
    background = rng.uniform(4, 14, width) * rng.lognormal(0, 0.35, per_batch)
    strength = rng.lognormal(0, 0.3, per_batch)
    depth = rng.lognormal(0, 0.3, (per_batch[0], 1))[batch] * rng.lognormal(0, 0.2, (cells, 1))
    # Monocytes bind any antibody through their Fc receptors.
    stickiness = rng.lognormal(0, 0.25, (cells, 1)) * (1 + 0.6 * states[:, :1])
    mean = background[batch] * stickiness + strength[batch] * bound * rng.lognormal(0, 0.35, bound.shape)
    return rng.poisson(depth * mean * rng.gamma(15, 1 / 15, bound.shape)).astype(np.float32)


def _gene_counts(states: np.ndarray, batch: np.ndarray, rng: np.random.Generator) -> sp.csr_matrix:
    marked = [means for genes, means in blood.GENE_PROGRAMMES.items() for _ in genes.split()]
    # A gene's level belongs to the gene, so that a model trained on one seed applies to another.
    fixed = np.random.default_rng(0)
    shared = np.tile(fixed.lognormal(0, 1.1, (len(blood.BACKGROUND_GENES), 1)), len(blood.SHARES))
    profiles = np.vstack([marked, shared]).T * fixed.lognormal(0, 0.25, len(GENES))
    ambient = 0.03 * np.array(list(blood.SHARES.values())) @ profiles
    effect = rng.lognormal(0, 0.15, (batch.max() + 1, len(GENES))) * rng.lognormal(
        0, 0.2, (batch.max() + 1, 1)
    )
    blocks = []
    for rows in row_blocks(len(states)):
        mean = (states[rows] @ profiles + ambient) * effect[batch[rows]]
        mean *= rng.lognormal(0, 0.35, (len(mean), 1)) * rng.gamma(3, 1 / 3, mean.shape)
        blocks.append(sp.csr_matrix(rng.poisson(mean), dtype=np.float32))
    return sp.vstack(blocks, format="csr")


_TEXT = """\
name: example
subsets:
  Monocyte: CD14+ CD3- CD19-
  B: CD19+ CD3- CD14-
  NK: CD56+ CD3- CD14- CD19-
  T:
    gate: CD3+ CD14- CD19-
    subsets:
      CD4 T:
        gate: CD4+ CD8a-
        subsets:
          CD4 naive: CD45RA+ CD45RO- CD25-
          CD4 memory: CD45RO+ CD127+ CD45RA-
          Treg: CD25+ CD127-
      CD8 T:
        gate: CD8a+ CD4-
        subsets:
          CD8 naive: CD45RA+ CD45RO-
          CD8 memory: CD45RO+ CD45RA-
"""


def hierarchy() -> Hierarchy:
    """A hierarchy of eight blood cell types, for `simulate` and for 10x Genomics' PBMC panels.

    Its gates use CD3, CD4, CD8a, CD14, CD19, CD25, CD45RA, CD45RO, CD56 and CD127.
    """
    return Hierarchy.from_text(_TEXT)
