"""What a run stored in the data. All of it stays right after the data is subset, saved and read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._data import container, view

if TYPE_CHECKING:
    import pandas as pd

    from .classify import Model
    from .io.scverse import Data

__all__ = ["model", "probabilities", "roles", "trust"]


def model(data: Data, key: str | None = None) -> Model:
    """The model behind the labels in `obs[key]`. Without a key: the only run, or else `celltype`."""
    return container(data).model(key)


def probabilities(data: Data, key: str | None = None) -> pd.DataFrame:
    """Each cell's probability of each subset, multiplied down the path. `key` is as in `model`."""
    return container(data).cell_tables(key)[0].set_axis(data.obs_names)


def roles(data: Data, key: str | None = None) -> pd.DataFrame:
    """What each split used each cell for, such as training or evaluation. `key` is as in `model`."""
    return container(data).cell_tables(key)[1].set_axis(data.obs_names)


def trust(data: Data, key: str | None = None) -> pd.DataFrame:
    """The verdicts on this data's labels, whether `classify` or `predict` wrote them. `key` is as in `model`.

    Returns
    -------
    For each `subset` and `batch`: `cells`, `verdict`, `reason` and `advice`. The verdict is `sound`,
    `doubtful`, or `absent` where the data shows that the subset is not there.
    """
    return view(data, key).trust
