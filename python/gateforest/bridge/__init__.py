"""The Python half of the R package. R calls `call`, and gets back plain lists, strings and arrays."""

import gc
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..errors import GateforestError, GateforestWarning
from . import editor, examples, hierarchies, mapping, modalities, plots, results, runs, views, wnn

_QUICK: dict[str, Callable[..., Any]] = {
    "close_views": views.close,
    "view_summary": views.summary,
    "run_key": results.run_key,
    "probabilities": results.probabilities,
    "roles": results.roles,
    "score": results.score,
    "model_table": results.model_table,
    "model_hierarchy": results.model_hierarchy,
    "model_summary": results.model_summary,
    "save_model": results.save_model,
    "load_model": results.load_model,
    "read_hierarchy": hierarchies.read,
    "build_hierarchy": hierarchies.build,
    "write_hierarchy": hierarchies.write,
    "hierarchy_tree": hierarchies.tree,
    "edit_hierarchy": hierarchies.edit,
    "graft_hierarchy": hierarchies.graft,
    "editor_answer": editor.answer,
    "example_cells": examples.simulate,
    "example_hierarchy": examples.hierarchy,
}
"""These start no thread, or follow a call that collected garbage and bring nothing but text."""
FUNCTIONS: dict[str, Callable[..., Any]] = _QUICK | {
    "classify_cells": runs.classify_cells,
    "predict_cells": runs.predict_cells,
    "adapt_hierarchy": runs.adapt_hierarchy,
    "register_adt": runs.register_adt,
    "find_panels": runs.find_panels,
    "compare_conditions": runs.compare_conditions,
    "check": views.check,
    "inspect": views.inspect,
    "check_findings": views.findings,
    "rank_markers": views.rank_markers,
    "best_markers": views.best_markers,
    "composition": views.composition,
    "audit": views.audit,
    "write_report": views.write_report,
    "plot_hierarchy_of": plots.hierarchy_of,
    "plot_colours": plots.colours,
    "plot_tree": plots.tree,
    "plot_gate_counts": plots.gate_counts,
    "plot_registration": plots.registration,
    "plot_registration_alone": plots.registration_alone,
    "plot_thresholds": plots.thresholds,
    "plot_gates": plots.gates,
    "plot_expression": plots.expression,
    "plot_confusion": plots.confusion,
    "plot_calibration": plots.calibration,
    "plot_importances": plots.importances,
    "plot_markers": plots.markers,
    "plot_panel_steps": plots.panel_steps,
    "build_reference": mapping.build,
    "map_to_reference": mapping.run,
    "reference_cells": mapping.cells,
    "reference_summary": mapping.summary,
    "save_reference": mapping.save,
    "load_reference": mapping.load,
    "run_wnn": wnn.run,
    "import_xenium": modalities.xenium,
    "add_aneuploidy": modalities.aneuploidy,
    "add_modality": modalities.table,
    "editor_start": editor.start,
    "editor_finish": editor.finish,
}
"""All that R may call."""


class Abandoned(BaseException):
    """R is leaving the call, because of an error or a handler of its own."""


def call(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Runs one of `FUNCTIONS`."""
    if name not in _QUICK:
        # Left as garbage, earlier calls' R objects could be freed by a worker thread. reticulate would then
        # wait for the main thread, which is waiting for that worker.
        gc.collect()
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GateforestWarning)
        try:
            reply["value"] = FUNCTIONS[name](**_unwrapped(arguments or {}))
        except GateforestError as error:
            reply["error"] = str(error)
        except Abandoned:
            reply["abandoned"] = True
    return {**reply, "warnings": list(dict.fromkeys(str(warning.message) for warning in caught))}


def _unwrapped(value: Any) -> Any:
    """`value`, with each R function in its nested dicts made to return what guarded_call() wraps."""
    if isinstance(value, Mapping):
        return {name: _unwrapped(entry) for name, entry in value.items()}
    return partial(_call_back, value) if callable(value) else value


def _call_back(function: Callable[..., Any], *arguments: Any) -> Any:
    reply = function(*arguments)
    if reply is None:
        raise Abandoned
    return reply["value"]
