"""Apply a trained model to new data."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._data import container
from ..classify import Model
from ..progress import reporter
from ..workflows import predict as workflow
from ..workflows.arguments import loaded
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    from ..io.scverse import Data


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
        As in :func:`classify`.
    model
        A `Model`, or the path of its file.
    batch, key_added, rna, adt, layer, input, out, overwrite, threads, verbose
        As in :func:`classify`.

    Returns
    -------
    Nothing. Writes the same fields to `data` as :func:`classify`.
    """
    from ..io.stored.annotating import annotating

    trained, selection = loaded(Model, model), Selection(batch, rna, adt, layer, input)
    with annotating(data, key_added, out, overwrite) as data:
        workflow.predict(
            container(data),
            trained,
            selection,
            reporter(verbose),
            key=key_added,
            overwrite=overwrite,
            threads=threads,
        )
