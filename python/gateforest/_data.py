"""The user's data for the workflows. anndata is slow to import, so it is loaded on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .diagnostics import Inspection, View
from .workflows.container import Container, Selection
from .workflows.inspect import inspect, labelled

if TYPE_CHECKING:
    from .io.scverse import Data


def container(data: Data) -> Container:
    from .io.scverse import ScverseData

    return ScverseData(data)


def view(data: Data | View, key: str | None) -> View:
    return data if isinstance(data, View) else inspect(container(data), Selection(), key)


def inspection(data: Data | View, key: str | None) -> Inspection:
    return labelled(view(data, key))
