"""The Python half of the R package. R calls `call`, and gets back plain lists, strings and arrays."""

import gc
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from .. import datasets, diagnostics
from ..classify import Model
from ..errors import GateforestError, GateforestWarning
from ..hierarchy import Hierarchy
from ..io.seurat.tables import unpack_table
from ..language import R, speaking
from ..reference import Reference
from ..workflows import antibodies, check, classify, inspect, panels, plots, predict, records, score
from . import app, mapping, modalities, results, wnn
from .values import Abandoned, for_r, from_r

_QUICK: dict[str, Callable[..., Any]] = {
    "close_views": results.close_views,
    "summary": lambda **one: str(*one.values()),
    "run_key": lambda runs, key=None: records.find_record(runs, key)[0],
    "cell_table": lambda data, which, key=None: data.cell_tables(key)[which == "roles"],
    "score": lambda runs, **given: score.score(runs=runs or {}, **given),
    "model_table": results.model_table,
    "model_hierarchy": lambda model: model.hierarchy,
    "save_model": lambda model, file: model.save(file),
    "load_model": Model.load,
    "read_hierarchy": lambda hierarchy: hierarchy,
    "build_hierarchy": lambda contents: Hierarchy.from_dict(contents) if contents else Hierarchy.empty(),
    "write_hierarchy": lambda hierarchy, file: hierarchy.save(file),
    "edit_hierarchy": lambda hierarchy, method, arguments: getattr(hierarchy, method)(**arguments),
    "graft_hierarchy": lambda hierarchy, **given: hierarchy.graft(**given),
    "app_work": app.work,
    "example_cells": modalities.simulate,
    "example_hierarchy": datasets.hierarchy,
}
"""These start no thread, or follow a call that collected garbage and bring nothing but text."""
FUNCTIONS: dict[str, Callable[..., Any]] = _QUICK | {
    "classify_cells": results.changes_of(classify.classify),
    "predict_cells": results.changes_of(predict.predict),
    "adapt_hierarchy": check.adapt,
    "register_adt": results.register_adt,
    "find_panels": panels.find_panels,
    "compare_conditions": results.compare_conditions,
    "check": check.check,
    "inspect": inspect.inspect,
    "check_findings": results.findings,
    "rank_markers": lambda view, **given: diagnostics.rank_markers(inspect.labelled(view), **given),
    "best_markers": results.best_markers,
    "composition": inspect.shares_by,
    "audit": results.audit,
    "check_antibodies": antibodies.check,
    "plot_antibodies": lambda table: antibodies.plot(unpack_table(table)),
    "trust": lambda view: view.trust,
    "suggest": results.suggest,
    "write_report": results.write_report,
    "plot": results.plot,
    "plot_colours": lambda view=None, hierarchy=None: diagnostics.colours(hierarchy or view.hierarchy),
    "plot_registration_alone": plots.registration_alone,
    "plot_panel_steps": results.panel_steps,
    "plot_comparison": results.comparison_plot,
    "build_reference": mapping.build,
    "map_to_reference": mapping.run,
    "reference_cells": lambda reference: reference.cells,
    "save_reference": lambda reference, file: reference.save(file),
    "load_reference": Reference.load,
    "run_wnn": wnn.run,
    "import_xenium": modalities.xenium,
    "add_aneuploidy": modalities.aneuploidy,
    "add_modality": modalities.table,
    "app_start": app.start,
    "app_finish": app.finish,
}
"""All that R may call."""


def call(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Runs one of `FUNCTIONS`."""
    if name not in _QUICK:
        # Left as garbage, earlier calls' R objects could be freed by a worker thread. reticulate would then
        # wait for the main thread, which is waiting for that worker.
        gc.collect()
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, speaking(R):
        warnings.simplefilter("always", GateforestWarning)
        try:
            reply["value"] = for_r(FUNCTIONS[name](**from_r(arguments or {})))
        except GateforestError as error:
            reply["error"] = str(error)
        except Abandoned:
            reply["abandoned"] = True
    return {**reply, "warnings": list(dict.fromkeys(str(warning.message) for warning in caught))}
