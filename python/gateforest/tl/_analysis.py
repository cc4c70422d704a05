"""What is done with labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .. import diagnostics
from .._data import container, inspection
from ..analysis.audit.findings import MOST_CELLS, RESOLUTION
from ..analysis.panels import LARGEST_PANEL
from ..diagnostics.shares import PARENT
from ..progress import reporter
from ..workflows import conditions as comparing
from ..workflows import panels
from ..workflows import score as scoring
from ..workflows.audit import run_audit
from ..workflows.container import Choice, Selection, Setting
from ..workflows.inspect import shares_by
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.audit.findings import Audit
    from ..analysis.conditions.comparison import Comparison
    from ..diagnostics import Inspection
    from ..io.scverse import Data


def score(
    data: Data, reference: str, *, key: str = DEFAULT_KEY, names: Mapping[str, str | None] | None = None
) -> pd.DataFrame:
    """Compare labels with a reference column, subset by subset.

    Parameters
    ----------
    data
        A MuData or an AnnData. Subset it first to score only some cells, such as an external hold-out.
    reference
        The column of `obs` to compare with. Cells where it is missing are not scored.
    key
        The column of labels. If gateforest wrote it, the reference may also name subsets above the leaves.
    names
        What the reference's names are called among the labels, as in `{"CD14 Mono": "CD14 monocyte"}`.
        Several may share one, and None leaves those cells out.

    Returns
    -------
    A table with `subset`, `cells`, `precision`, `recall` and `f1`.
    """
    scored = container(data)
    return scoring.score(scored.metadata, scored.runs, reference, key, names)


def rank_markers(
    data: Data | Inspection, split: str | None = None, *, top: int | None = None, key: str | None = None
) -> pd.DataFrame:
    """Compare each subset with its siblings, on the features that their forest relies on.

    Parameters
    ----------
    data
        Labelled data, or what `inspect` made of it.
    split
        The parent of the subsets, or "root" for the top ones. By default, every split.
    top
        How many of each split's most important features to keep. By default, all.
    key
        As in `inspect`.

    Returns
    -------
    One row for each subset and feature, the most important first: `node`, `subset`, `rank`, `modality`,
    `feature`, `importance`, `in_gate`, `direction`, `auroc`, `log2_fold_change`, `mean`, `mean_rest`,
    `detected`, `detected_rest`, `detection_change`, and Wilcoxon's `p_value` and `p_adjusted`. The labels
    were learnt from these same features, so the p-values rank them and are no independent evidence.
    """
    return diagnostics.rank_markers(inspection(data, key), split, top)


def composition(
    data: Data | Inspection,
    sample: str | None = None,
    *,
    level: int | None = None,
    condition: str | None = None,
    of: str = PARENT,
    key: str | None = None,
) -> pd.DataFrame:
    """Give each subset's share of its parent in each sample, and each state's share of each subset.

    Parameters
    ----------
    data, key
        As in `rank_markers`.
    sample
        A column of `obs`. By default, the run's batches.
    level
        Go down to this depth of the hierarchy, from 1. By default, to the leaves.
    condition
        A column that groups the samples. It comes first in the table.
    of
        What a subset is a share of: "parent", "all" for all cells, or the name of a subset.

    Returns
    -------
    `sample`, `subset` and what it is a share `of`, its `cells` with those below it, the `total` of `of`, the
    `share` and a `colour`. A state has its name in `subset`. These are the shares of `compare_conditions`.
    """
    return shares_by(inspection(data, key), sample, level, condition, of)


def audit(
    data: Data | Inspection,
    *,
    resolution: float = RESOLUTION,
    max_cells: int = MOST_CELLS,
    key: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Audit:
    """Cluster the weighted nearest neighbours, and list the clusters that the hierarchy explains badly.

    It finds the neighbours itself, and doesn't change the data.

    Parameters
    ----------
    data
        Labelled data, or what `inspect` made of it.
    resolution
        Of the clustering. A higher one finds smaller clusters.
    max_cells
        About how many cells to cluster. Cells without a leaf are drawn first.
    key
        As in `inspect`.
    seed, threads
        As in `classify`.

    Returns
    -------
    An `Audit`, which prints as a list. `findings` has a row for each, worst first: `finding`, `cells`,
    `problem`, `unexplained`, `labels`, the `antibodies` and `genes` that mark it, and a `gate` to add below
    `parent`, with its `precision`, `recall` and `overlap` with siblings. `markers` has the markers' AUROC and
    means. `clusters` has each cell's finding: 0 for none, and NaN if the cell was not drawn.

    Examples
    --------
    >>> first = gf.tl.audit(data).findings.iloc[0]
    >>> hierarchy = hierarchy.add_subset("NK", first["gate"], parent=first["parent"])
    """
    return run_audit(inspection(data, key), resolution, max_cells, seed, threads)


def find_panels(
    data: Data,
    groupby: str = DEFAULT_KEY,
    *,
    size: int = LARGEST_PANEL,
    subsets: str | Sequence[str] | None = None,
    antibodies: str | Sequence[str] | None = None,
    batch: str | bool | None = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    seed: int = 0,
    verbose: bool = True,
) -> pd.DataFrame:
    """Find the gates of 1 to `size` antibodies that best sort each subset from all other cells.

    Parameters
    ----------
    data
        Cells with antibody counts. They are not changed.
    groupby
        A column of labels. Cells where it is missing are left out. If a run wrote it, a parent includes the
        subsets below it, and the gates are written for that run's hierarchy.
    size
        The most antibodies in a panel, up to 10.
    subsets
        Those to find panels for. By default, all.
    antibodies
        Those to choose from. By default, all that every batch measured. Controls are never used.
    batch, adt, layer, input, verbose
        As in `classify`. By default, what the run that wrote `groupby` was given.
    seed
        Picks the third of the cells that is held out.

    Returns
    -------
    One row for each `subset` and `size`: the `antibodies`, their `gate`, and its `enrichment`, `precision`,
    `recall` and `f1` on held-out cells. Where a further antibody doesn't help, the smaller panel repeats.
    `share` is the subset's share of the cells, `held_out` the number of its cells that were scored, and
    `scale` that of the gate's numbers.

    Examples
    --------
    >>> gf.pl.panels(gf.tl.find_panels(gf.datasets.simulate(), "truth", size=4))
    """
    changed = Selection(batch, None, adt, layer, input)
    return panels.find_panels(
        container(data), changed, reporter(verbose), groupby, size, subsets, antibodies, seed
    )


def compare_conditions(
    data: Data,
    groupby: str = DEFAULT_KEY,
    *,
    condition: str,
    sample: str,
    conditions: Sequence[object] | None = None,
    covariates: str | Sequence[str] | None = None,
    of: str = PARENT,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    verbose: bool = True,
) -> Comparison:
    """For each subset: its differential features, its perturbation score and its change in abundance.

    All tests are between samples. With a single sample of a condition nothing is tested. Batches that
    hold several samples are adjusted for, and a condition that can't be told apart from them is an error. It
    needs the extra `gateforest[conditions]`.

    Parameters
    ----------
    data
        Labelled cells. They are not changed.
    groupby
        A column of labels. Cells where it is missing are left out.
    condition
        The column that holds the conditions.
    sample
        The column that holds the donor, animal or culture. Samples that are in both conditions are paired.
    conditions
        The two to compare, the control first. By default the column's two, by category or else sorted.
    covariates
        Further columns to adjust for. A number is fitted as a slope, and text or a category as groups.
    of
        What a subset's abundance is a share of: "parent", "all" for all cells, or the name of a subset.
    batch, rna, adt, layer, input, verbose
        As in `classify`. By default, what the run that wrote `groupby` was given.

    Returns
    -------
    A `Comparison`. `subsets` has a row for each `subset`, and for each state in each subset: what it is a
    share `of`, its `cells`, the mean shares `share_first` and `share_second`, their ratio in log2 as
    `abundance_change`, `abundance_p_value` and `abundance_p_adjusted`, and its `trust`, with the batches that
    it is `doubtful_in`. A leaf also has the `samples` with enough cells, the number of features `tested` and
    `differential`, and `perturbation` from 0 to 1. `features` has each tested feature's `change`, `p_value`,
    `p_adjusted`, and whether it is `explained_by` ambient RNA or a failed antibody. `abundance` has each
    sample's `cells`, `total` and `share`. `pseudobulk` has the summed counts, with a column for each subset
    and sample, which `pseudobulk_samples` describes.
    """
    changed = Selection(batch, rna, adt, layer, input)
    return comparing.compare_conditions(
        container(data), changed, reporter(verbose), condition, sample, groupby, conditions, covariates, of
    )
