"""What a workflow needs of the user's data, be it an AnnData, a MuData or a Seurat object."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..classify import Model, Result
from ..data import Cells
from ..progress import Progress, silent
from .records import DEFAULT_KEY, Record, find_record, recorded, stored_model, stored_result, stored_tables

Choice = str | bool | None
"""An assay's name. False leaves it out, and None finds it."""
Setting = str | Mapping[str, str] | None
"""One value for all modalities, or one for each."""


@dataclass(frozen=True)
class Selection:
    """The arguments that say where and what the values are."""

    batch: str | bool | None = None
    rna: Choice = None
    adt: Choice = None
    layer: Setting = None
    input: Setting = None

    def changed(self, given: Selection) -> Selection:
        return replace(self, **{name: value for name, value in vars(given).items() if value is not None})


class FeatureTable(NamedTuple):
    """A table with one row for each feature, which may list those of several modalities."""

    columns: Sequence[str]
    length: int
    modalities: Mapping[str, tuple[Sequence[str], np.ndarray | slice]]
    """The features of each modality that was read, and their rows."""


class Changes(NamedTuple):
    """All that a run changes. The stale columns are those of the run before it."""

    key: str
    stale_columns: list[str]
    stale_feature_columns: list[str]
    columns: pd.DataFrame
    feature_columns: dict[str, pd.DataFrame]
    record: dict[str, Any]
    cell_arrays: tuple[np.ndarray, np.ndarray]
    model: Model


class Container(ABC):
    key_argument: str
    labels_argument: str
    """What the user's language calls the arguments that name a run, and a column of labels."""
    metadata: pd.DataFrame
    """The cells' columns that arguments may name."""
    own_columns: pd.DataFrame
    """Those of the table that a run writes to."""
    runs: Mapping[str, Record]

    @abstractmethod
    def read(self, selection: Selection, further: Iterable[str] = (), progress: Progress = silent) -> Cells:
        """`further` names the modalities to read beside genes and antibodies."""

    @abstractmethod
    def selection_of(self, run: Record) -> Selection:
        """Where the run was told to read the data. An empty run stands for none."""

    @abstractmethod
    def cell_arrays(self, key: str) -> Sequence[Any]:
        """The run's probabilities and roles, or None for those that are gone."""

    @abstractmethod
    def feature_tables(self) -> Mapping[str, FeatureTable]:
        """With the modalities of the last `read`."""

    @abstractmethod
    def store(self, changes: Changes) -> None:
        """Does nothing that can be refused: the writer has checked it all."""

    def read_as(
        self, run: Record, changed: Selection, further: Iterable[str] = (), progress: Progress = silent
    ) -> Cells:
        """As that run read the data, but for what is `changed`."""
        return self.read(self.selection_of(run).changed(changed), further, progress)

    def in_batches_of(self, run: Record, selection: Selection) -> Selection:
        """With that run's batch, unless `selection` names one or the run's column is gone."""
        batch = self.selection_of(run).batch
        return Selection(batch if batch is False or batch in self.metadata else None).changed(selection)

    def cell_tables(self, key: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The run's probabilities and roles."""
        key, record = find_record(self.runs, key)
        return stored_tables(record, key, self.own_columns, *self.cell_arrays(key))

    def array_slots(self, key: str) -> tuple[Sequence[str], Iterable[str]]:
        """Where a run's `cell_arrays` go, if the user's own could be there, and the slots in use."""
        return (), ()

    def run(self, key: str | None) -> tuple[Model, Result]:
        key, record = find_record(self.runs, key)
        return stored_model(record), stored_result(record, key, self.own_columns, *self.cell_arrays(key))

    def model(self, key: str | None) -> Model:
        return stored_model(find_record(self.runs, key)[1])

    @property
    def usual_run(self) -> Record:
        """The only run or that under the default key, or else an empty one."""
        return next(iter(self.runs.values())) if len(self.runs) == 1 else self.runs.get(DEFAULT_KEY, {})

    def run_behind(self, column: str) -> Record:
        """The run that wrote the column, or an empty one."""
        return next((run for run in self.runs.values() if column in recorded(run, "columns")), {})
