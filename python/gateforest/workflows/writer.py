"""The one writer of runs: which columns a key owns, and which of the user's it may replace."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..classify import Model, Result
from ..errors import GateforestError, listing
from ..hierarchy import Hierarchy
from .arguments import checked_key
from .container import Changes, Container, FeatureTable
from .records import cell_arrays, make_record, recorded


class RunWriter:
    """Creating it fails, before any work is done, if the key's columns are the user's own."""

    def __init__(self, data: Container, key: str, hierarchy: Hierarchy, overwrite: bool) -> None:
        self.data, self.key, self.overwrite = data, checked_key(key, data.key_argument), overwrite
        self._earlier = data.runs.get(key)
        self._owned = owned_columns(data.own_columns, key, recorded(self._earlier, "columns"))
        gated = [f"{key}_gated", *(f"{key}_is_{state.name}" for state in hierarchy.states)]
        self._require_free([*label_columns(key, hierarchy), *gated], data.own_columns.columns, self._owned)
        slots, in_use = data.array_slots(key)
        self._require_free(slots, in_use, slots if self._earlier else ())

    def write(self, model: Model, result: Result) -> None:
        """Everything is built before anything is stored, so a failure leaves the data as it was."""
        stale, importances = recorded(self._earlier, "feature_columns"), {}
        for name, table in self.data.feature_tables().items():
            importances[name] = _importance_columns(model.importances, self.key, table)
            self._require_free(importances[name], table.columns, stale)
        written = dict.fromkeys(name for table in importances.values() for name in table)
        record, columns = make_record(model, result, self.key, written), result.columns.add_prefix(self.key)
        self.data.store(
            Changes(self.key, self._owned, stale, columns, importances, record, cell_arrays(result), model)
        )

    def _require_free(self, wanted: Iterable[str], existing: Iterable[str], owned: Iterable[str]) -> None:
        require_free(wanted, existing, owned, overwrite=self.overwrite, argument=self.data.key_argument)


def label_columns(key: str, hierarchy: Hierarchy) -> list[str]:
    depth = max(len(hierarchy.path(subset.name)) for subset in hierarchy.subsets)
    levels = [f"_l{level}" for level in range(1, depth + 1)]
    return [key + suffix for suffix in ("", "_prob", "_status", "_best", *levels)]


def owned_columns(metadata: pd.DataFrame, key: str, recorded: Sequence[str]) -> list[str]:
    """Those of an earlier run's `recorded` columns that are still its own.

    A run's labels equal its deepest level. Once they differ, the user has annotated one of the two.
    """
    owned = [column for column in recorded if column in metadata.columns]
    levels = [column for column in recorded if re.fullmatch(re.escape(key) + r"_l\d+", column)]
    if levels and {key, levels[-1]} <= set(owned) and not _same_labels(metadata[key], metadata[levels[-1]]):
        return [column for column in owned if column not in (key, levels[-1])]
    return owned


def _same_labels(*pair: pd.Series) -> bool:
    (codes, names), (other_codes, other_names) = map(pd.factorize, pair)
    return np.array_equal(codes, other_codes) and list(names) == list(other_names)


def require_free(
    wanted: Iterable[str], existing: Iterable[str], owned: Iterable[str], *, overwrite: bool, argument: str
) -> None:
    """Refuse to replace what no earlier run under this key wrote. `argument` is what the key is called."""
    foreign = set(existing) - set(owned)
    if not overwrite and (taken := [name for name in wanted if name in foreign]):
        raise GateforestError(
            f"The data already has {listing(taken)}, which gateforest did not write or which was edited "
            f"since. Choose another `{argument}`, or set `overwrite` to replace it."
        )


def _importance_columns(importances: pd.DataFrame, key: str, table: FeatureTable) -> pd.DataFrame:
    """One column for each split, 0 where the split did not use the feature."""
    columns: dict[str, np.ndarray] = {}
    names = {
        modality: pd.Index(list(features), dtype=object)
        for modality, (features, _) in table.modalities.items()
    }
    for node in importances["node"].unique() if table.modalities else ():
        # A column's name becomes an HDF5 key, which a subset's name may not be fit for.
        name = stem = f"{key}_importance_{re.sub(r'[^A-Za-z0-9]+', '_', node).strip('_')[:60]}"
        copy = 1
        while name in columns:
            copy += 1
            name = f"{stem}_{copy}"
        columns[name] = np.zeros(table.length)
        for modality, (_, rows) in table.modalities.items():
            own = importances[(importances["node"] == node) & (importances["modality"] == modality)]
            by_feature = own.groupby(own["feature"].astype(object))["importance"].sum()
            columns[name][rows] = by_feature.reindex(names[modality], fill_value=0)
    return pd.DataFrame(columns, index=range(table.length))
