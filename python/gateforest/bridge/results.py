"""The R functions that read a stored run or a model."""

from collections.abc import Mapping
from typing import Any

from ..classify import Model
from ..errors import GateforestError, listing, suggestion
from ..io.seurat.tables import pack_table, unpack_table
from ..workflows import records
from ..workflows.score import score as score_column
from .hierarchies import pack_hierarchy

Packed = Mapping[str, Any]


def run_key(runs: Packed, key: str | None = None) -> str:
    return records.find_record(runs, key)[0]


def probabilities(runs: Packed, key: str | None = None) -> dict[str, Any]:
    _, run = records.find_record(runs, key)
    return pack_table(records.stored_probabilities(run, run["cell_arrays"][0]))


def roles(runs: Packed, key: str | None = None) -> dict[str, Any]:
    _, run = records.find_record(runs, key)
    return pack_table(records.stored_roles(run, run["cell_arrays"][1]))


def score(runs: Packed, metadata: Packed, reference: str, key: str | None = None) -> dict[str, Any]:
    return pack_table(score_column(unpack_table(metadata), runs or {}, reference, key))


def model_table(model: Packed, table: str) -> dict[str, Any]:
    if table not in Model.TABLES:
        raise GateforestError(
            f"A model has no table '{table}'.{suggestion(table, Model.TABLES)} "
            f"It has {listing(Model.TABLES, 30)}."
        )
    return pack_table(getattr(Model.from_form(model), table))


def model_hierarchy(model: Packed) -> dict[str, Any]:
    return pack_hierarchy(Model.from_form(model).hierarchy)


def model_summary(model: Packed) -> str:
    return str(Model.from_form(model))


def save_model(model: Packed, file: str) -> None:
    Model.from_form(model).save(file)


def load_model(file: str) -> Any:
    return Model.load(file).to_form()
