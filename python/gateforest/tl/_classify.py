"""Train a model, apply it, and try its gates before that."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._data import container
from ..classify import Model
from ..diagnostics import View
from ..hierarchy import Hierarchy, HierarchyLike
from ..progress import reporter
from ..workflows import check as checking
from ..workflows import classify as training
from ..workflows import predict as predicting
from ..workflows.arguments import loaded
from ..workflows.container import Choice, Selection, Setting
from ..workflows.inspect import inspect as inspected
from ..workflows.inspect import labelled
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    from ..classify import Model
    from ..diagnostics import Check, Inspection
    from ..io.scverse import Data


def classify(
    data: Data | str | os.PathLike[str],
    hierarchy: HierarchyLike,
    batch: str | bool | None = None,
    key_added: str = DEFAULT_KEY,
    seed: int = 0,
    *,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    labels: str | None = None,
    external: str | None = None,
    branch: str | None = None,
    registration: str = "landmark",
    modalities: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    verbose: bool = True,
    **options: Any,
) -> Model:
    """Label each cell with the deepest subset of a hierarchy that the evidence supports.

    Starts from raw counts, and normalises, registers and thresholds them itself. `data` changes only
    once the whole run has succeeded, and its counts and layers never do.

    Parameters
    ----------
    data
        A MuData, an AnnData with `var["feature_types"]`, an AnnData with protein in `obsm`, or an
        AnnData of genes or of antibodies alone. Its matrices may be on disk or Dask arrays. Or the path
        of an `.h5ad`, an `.h5mu` or a Zarr store, which is read in blocks and gains the results.
    hierarchy
        A `Hierarchy`, the path of its file, or the name of a preset.
    batch
        The column of `obs` that holds the unit of staining. By default `batch` or `orig.ident`, if there
        is one. False pools all cells.
    key_added
        The name of the label column, and the prefix of everything else that is written.
    seed
        The same seed gives the same labels, whatever the number of threads.
    rna, adt
        The modality, feature type or `obsm` key that holds the genes and the antibodies; "X" for a plain
        AnnData. By default they are found by name. False leaves one out.
    layer
        The layer to read, or a dict of one for each modality. By default `counts`, else `X`.
    input
        "counts" or "normalised", or a dict of one for each modality. By default the values decide.
    labels
        A column of subset names to train from in place of the gates. Cells without one are only predicted.
    external
        A column that is true for cells to keep out of every threshold, training and calibration.
    branch
        Rerun only the splits from this subset down, and keep the rest of the run stored under `key_added`.
    registration
        "landmark", "elastic" or "none".
    modalities, features
        What the forests may learn from, such as `modalities="rna"`. The gates are not limited.
    out
        If `data` is a path: leave it as it is, and write an annotated copy here.
    overwrite
        Whether to replace columns that no earlier run under `key_added` wrote, and an existing `out`.
    threads
        By default, all that are available.
    verbose
        Whether to print progress. Warnings are raised either way.
    options
        Any other option of a split, such as `trees=300`, as the default for every split. A split's own
        `options:` in the hierarchy take precedence.

    Returns
    -------
    The trained model. With the default key, these are written to `data`:

    `obs["celltype"]`
        The deepest subset that the evidence supports, or `Unassigned`.
    `obs["celltype_prob"]`
        Its probability, multiplied down the path; missing for `Unassigned`.
    `obs["celltype_status"]`
        `leaf`, or why the cell stopped above one.
    `obs["celltype_best"]`
        The likeliest leaf, whatever the doubt.
    `obs["celltype_l1"]`, `obs["celltype_l2"]`, ...
        The label at each depth; the last one repeats downward.
    `obs["celltype_gated"]`
        The deepest gate that the cell itself passed.
    `obs["celltype_is_<state>"]`
        For each of the hierarchy's `states`: true, false, or missing where it doesn't apply or is unmeasured.
    `var["celltype_importance_<split>"]`
        Each feature's importance, in each modality that has a `var`.
    `obsm["celltype_probabilities"]`, `obsm["celltype_roles"]`
        Read them with `gateforest.get.probabilities` and `gateforest.get.roles`.
    `uns["gateforest"]["celltype"]`
        The model, its tables and the versions. Read the model with `gateforest.get.model`.

    Examples
    --------
    >>> data = gf.datasets.simulate()
    >>> model = gf.tl.classify(data, gf.datasets.hierarchy(), batch="batch")
    """
    from ..io.stored.annotating import annotating

    limits = {"modalities": modalities, "features": features}
    options |= {name: value for name, value in limits.items() if value is not None}
    selection, progress = Selection(batch, rna, adt, layer, input), reporter(verbose)
    given: dict[str, Any] = {"labels": labels, "external": external, "branch": branch, "overwrite": overwrite}
    given |= {"seed": seed, "registration": registration, "threads": threads, "options": options}
    with annotating(data, key_added, out, overwrite, reporter(verbose)) as data:
        return training.classify(container(data), hierarchy, selection, progress, key=key_added, **given)


def predict(
    data: Data | str | os.PathLike[str],
    model: Model | str | os.PathLike[str],
    batch: str | bool | None = None,
    *,
    key_added: str = DEFAULT_KEY,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    verbose: bool = True,
) -> None:
    """Label cells with a model that was trained before.

    The antibodies are registered anew, and features are matched by name in any order. Where a split
    needs features that the data lacks, its cells stay at the parent.

    Parameters
    ----------
    data
        As in `classify`.
    model
        A `Model`, or the path of its file.
    batch, key_added, rna, adt, layer, input, out, overwrite, threads, verbose
        As in `classify`.

    Returns
    -------
    Nothing. Writes the same fields to `data` as `classify`.
    """
    from ..io.stored.annotating import annotating

    trained, selection = loaded(Model, model), Selection(batch, rna, adt, layer, input)
    with annotating(data, key_added, out, overwrite, reporter(verbose)) as data:
        predicting.predict(
            container(data),
            trained,
            selection,
            reporter(verbose),
            key=key_added,
            overwrite=overwrite,
            threads=threads,
        )


def adapt(
    data: Data,
    hierarchy: HierarchyLike,
    *,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    verbose: bool = True,
) -> Hierarchy:
    """Cut a preset, or any other hierarchy, down to the markers that work in the data.

    A subset's `gate` is used where its antibodies work, and its `genes` beside it or in its place. The
    clearer of two clones is chosen, and subsets that no marker can tell are left out. `classify` and
    `check` do this to a preset by themselves. `data` is not changed.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    hierarchy, batch, rna, adt, layer, input, verbose
        As in `classify`.

    Returns
    -------
    An ordinary `Hierarchy`, to print, edit and save. Comments at the top of its text say what changed.

    Examples
    --------
    >>> gf.tl.adapt(gf.datasets.simulate(), "pbmc", batch="batch").save("mine.yaml")
    """
    selection = Selection(batch, rna, adt, layer, input)
    return checking.adapt(container(data), hierarchy, selection, reporter(verbose))


def check(
    data: Data,
    hierarchy: HierarchyLike,
    *,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    registration: str = "landmark",
    verbose: bool = True,
) -> Check:
    """Apply a hierarchy's gates to the data, without training and without changing the data.

    A marker that can't be matched is reported along with everything else, and is not an error here.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    hierarchy, batch, rna, adt, layer, input, registration, verbose
        As in `classify`.

    Returns
    -------
    A `Check`. Print it for a summary, or give it to a plot in place of the data. Its tables are `matches`,
    `separation`, `thresholds`, `gate_counts`, `term_losses`, `overlaps`, `attention` and `trust`, and `ok`
    says whether the hierarchy can be used on the data.

    Examples
    --------
    >>> print(gf.tl.check(gf.datasets.simulate(), gf.datasets.hierarchy(), batch="batch"))
    """
    selection = Selection(batch, rna, adt, layer, input)
    return checking.check(container(data), hierarchy, selection, reporter(verbose), registration)


def inspect(
    data: Data,
    *,
    key: str | None = None,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
) -> Inspection:
    """Read labelled data once, for many plots and tables.

    Parameters
    ----------
    data
        Data that `classify` or `predict` labelled. It may have been subset since.
    key
        The run's `key_added`. By default the only run, or else `celltype`.
    batch, rna, adt, layer, input
        By default, what the run was given. Set one if its column or layer has been renamed since.

    Returns
    -------
    An `Inspection`, which every plot and every table of `gateforest.diagnostics` takes in place of the data.
    """
    if isinstance(data, View):
        return labelled(data)
    return inspected(container(data), Selection(batch, rna, adt, layer, input), key)
