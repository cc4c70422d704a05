"""The calls that `calls` times in Python, on cells.h5ad. It also runs on earlier commits.

The arguments are the number of passes, where 0 classifies and ends, and how far a pass goes.
"""

import os
import sys
import time
import warnings
from functools import reduce
from pathlib import Path

import gateforest as gf
import numpy as np

EDITS = {
    "add_subset": ("New", "CD34+"),
    "set_gate": ("Treg", "CD25+"),
    "remove_subsets": ("Treg",),
    "branch": ("T",),
    "set_thresholds": ("CD3", (1.5, 2.5)),
    "set_landmarks": ("CD3", (1, 4)),
    "set_marker": ("CD8", "CD8a"),
    "set_options": ({"trees": 50},),
    "set_name": ("mine",),
    "set_scale": ("log1p",),
    "save": ("saved.yaml",),
}
STATES = "subsets: {T: CD3+, B: CD19+}\nstates: {naive: CD45RA+}"


def one_pass(turn: int, until: str) -> None:
    def timed(name, *arguments, then=None, note="", **options):
        if function := reduce(lambda owner, part: getattr(owner, part, None), name.split("."), gf):
            start = time.perf_counter()
            result = function(*arguments, **options)
            if then:
                then(result)
            print(name + note, turn, time.perf_counter() - start, sep="\t")
            return result

    def plotted(name, *arguments):
        timed(f"pl.{name}", *arguments, then=lambda figure: figure.savefig("plot.png"))

    timed("read", "cells.h5ad")
    for name, given in (
        ("pbmc.yaml", Path(__file__).with_name("hierarchies") / "pbmc.yaml"),
        ("preset", "pbmc"),
    ):
        data = gf.read("cells.h5ad")
        timed("tl.classify", data, given, note=f", {name}")
        edited = gf.Hierarchy.load(given).set_gate("Treg", "CD25+ CD127- CD45RA-")
        model = timed("tl.classify", data, edited, note=f", {name}, rerun")
    if until == "classify":
        return
    timed("tl.adapt", data, "pbmc")
    timed("tl.check", data, "pbmc", then=str)
    timed("tl.predict", data.copy(), model, overwrite=True)
    timed("pp.register", data.copy())
    timed("tl.rank_markers", data)
    timed("tl.audit", data)
    panels = timed("tl.find_panels", data)
    timed("tl.wnn", data.copy())
    reference = timed("tl.build_reference", data, "celltype")
    timed("Reference.save", reference, "cells.reference")
    timed("Reference.load", "cells.reference")
    timed("tl.map_query", data.copy(), reference)
    compared = timed("tl.compare_conditions", data, condition="group", sample="donor")
    if until == "analyses":
        return
    timed("write_report", data, None, "report.html")
    timed("tl.score", data, "celltype_l1")
    timed("tl.composition", data)
    timed("pp.add_modality", data.copy(), data.obs[["celltype_prob"]], "extra")
    for name in ("model", "probabilities", "roles"):
        timed(f"get.{name}", data)
    view = timed("tl.inspect", data)
    for name in (
        "hierarchy",
        "gate_counts",
        "registration",
        "gates",
        "expression",
        "confusion",
        "calibration",
        "composition",
    ):
        plotted(name, view)
    for name in ("thresholds", "importances", "markers"):
        plotted(name, view, "T")
    plotted("panels", panels)
    plotted("abundance", compared)
    plotted("volcano", compared)
    data.obsm["spatial"] = np.random.default_rng(0).random((data.n_obs, 2))
    plotted("spatial", data)
    if hasattr(gf.pl, "states"):
        gf.tl.classify(stated := gf.read("cells.h5ad"), gf.Hierarchy.from_text(STATES))
        plotted("states", stated)
    gf.tl.classify(seurat := timed("read", "cells.rds", note=", .rds"), "pbmc")
    timed("write_rds", seurat, "labelled.rds", source="cells.rds", overwrite=True)
    timed("Model.save", model, "cells.gateforest")
    timed("Model.load", "cells.gateforest")
    timed("read_backed", "cells.h5ad")
    timed("read_xenium", os.path.join(os.environ["GATEFOREST_DATA"], "xenium_mouse_brain"))
    timed("pp.aneuploidy", data.copy(), "genes.csv")
    timed("datasets.simulate")
    hierarchy = timed("Hierarchy.load", "pbmc")
    for name, arguments in EDITS.items():
        timed(f"Hierarchy.{name}", hierarchy, *arguments)
    other = timed("Hierarchy.from_dict", {"subsets": {"New": "CD34+"}})
    timed("Hierarchy.graft", hierarchy, other, under="Treg")
    timed("Hierarchy.import_thresholds", hierarchy, "cuts.csv", scale="registered")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    passes, until = int(sys.argv[1]), sys.argv[2]
    if not passes:
        gf.tl.classify(gf.read("cells.h5ad"), "pbmc")
    for turn in range(passes):
        one_pass(turn + 1, until)
