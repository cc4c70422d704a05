"""Compare two conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._data import container
from ..progress import reporter
from ..workflows import conditions as workflow
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    from ..analysis.conditions.comparison import Comparison
    from ..io.scverse import Data


def compare_conditions(
    data: Data,
    groupby: str = DEFAULT_KEY,
    *,
    condition: str,
    sample: str,
    conditions: Sequence[object] | None = None,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    verbose: bool = True,
) -> Comparison:
    """For each subset: its differential features, its perturbation score and its change in abundance.

    All tests are between samples. With a single sample of a condition nothing is tested.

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
    batch, rna, adt, layer, input, verbose
        As in :func:`classify`. By default, what the run that wrote `groupby` was given. `batch` only tells
        which antibodies were measured where, and is not corrected for.

    Returns
    -------
    A `Comparison`. `subsets` has for each `subset` its `cells`, the `samples` with enough of them, the number
    of features `tested` and `differential`, `perturbation` from 0 to 1, `share_first`, `share_second`,
    `abundance_change` in log2, `abundance_p_value` and `abundance_p_adjusted`. `features` has each tested
    feature's `change`, `p_value` and `p_adjusted`, and `abundance` each sample's `cells` and `share`.
    """
    changed = Selection(batch, rna, adt, layer, input)
    return workflow.compare_conditions(
        container(data), changed, reporter(verbose), condition, sample, groupby, conditions
    )
