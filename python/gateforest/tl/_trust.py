"""Judge the antibodies, and mend the gates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._data import container, inspection
from ..progress import reporter
from ..workflows import antibodies
from ..workflows.audit import run_suggest
from ..workflows.container import Choice, Selection, Setting

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.edits.search import Suggestions
    from ..diagnostics import Inspection
    from ..io.scverse import Data


def check_antibodies(
    data: Data,
    batch: str | bool | None = None,
    *,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    verbose: bool = True,
) -> pd.DataFrame:
    """Say whether each antibody works in each batch. It needs no hierarchy, and doesn't change the data.

    It weighs an antibody's contrast, its own gene, the rest of the panel, the controls and the other batches.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    batch, rna, adt, layer, input, verbose
        As in `classify`. If the data was classified, `batch` is by default that run's.

    Returns
    -------
    One row for each `antibody` and each `batch` whose panel has it. The `verdict` is `works`, `faint`,
    `dead`, `no positives` or `suspect`, and `reason` says why. `contrast` is how many peak widths its
    positive cells lie above its negative ones. `instead` lists markers that could stand in for it.

    Examples
    --------
    >>> antibodies = gf.tl.check_antibodies(gf.datasets.simulate(), batch="batch")
    >>> antibodies.query("verdict != 'works'")
    """
    return antibodies.check(container(data), Selection(batch, rna, adt, layer, input), reporter(verbose))


def suggest(
    data: Data | Inspection, *, key: str | None = None, threads: int | None = None, verbose: bool = True
) -> Suggestions:
    """Try edits of the gates on the data, and keep those that features outside the gate bear out.

    An edit drops a term that the data contradicts, replaces a faint or dead antibody, parts two gates that
    overlap, or adds a missing subset. The data is not changed.

    Parameters
    ----------
    data
        Labelled data, or what `inspect` made of it.
    key
        As in `inspect`.
    threads, verbose
        As in `classify`.

    Returns
    -------
    `Suggestions`, which print as lines to paste. `edits` has a row for each, the most important first: the
    `subset`, its new `gate`, about how many `cells` change their label, the `reason`, and for a new subset
    its `parent`. `apply(n)` gives the run's hierarchy with the first `n` edits, and `apply()` with all.

    Examples
    --------
    >>> suggestions = gf.tl.suggest(data)
    >>> gf.tl.classify(data, suggestions.apply(1), batch="batch")
    """
    return run_suggest(inspection(data, key), threads, reporter(verbose))
