"""Each top-level subset is left out of the hierarchy, and then out of the data.

The score rewards a method that never abstains, and this does not.
"""

import argparse
from collections.abc import Iterator, Sequence

import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd

from . import tasks

MOST_CELLS = 12_000
LEAST_UNASSIGNED, MOST_INVENTED = 0.8, 0.005


def cases(data: ad.AnnData, hierarchy: gf.Hierarchy) -> Iterator[tuple[str, float, float]]:
    """For each subset, the share of its cells that stay unassigned and the share of cells that take its name.

    A cell that passes the gate of the label that it gets is not counted in the first.
    """
    data = data[np.sort(np.random.default_rng(0).permutation(data.n_obs)[:MOST_CELLS])]
    for subset in hierarchy.root.children:
        is_member = data.obs["reference"].isin([below.name for below in subset.walk()]).to_numpy()
        if is_member.sum() < tasks.MIN_CELLS:
            continue
        fewer_gates = hierarchy.remove_subsets([subset.name])
        tasks.classify(whole := data.copy(), fewer_gates)
        tops = {below.name: top.name for top in fewer_gates.root.children for below in top.walk()}
        label, gated = (whole.obs[c].astype(object).map(tops) for c in ("celltype", "celltype_gated"))
        counted = is_member & (label != gated).to_numpy()
        unassigned = label[counted].isna().mean() if counted.sum() >= tasks.MIN_CELLS else 1.0
        # Cells without a published label may be of this subset, so they can't count as invented.
        rest = data[~is_member & data.obs["reference"].notna().to_numpy()].copy()
        tasks.classify(rest, hierarchy)
        yield subset.name, unassigned, (rest.obs["celltype_l1"] == subset.name).mean()


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./run bench left_out", description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(tasks.SCORED))
    rows = []
    for task in parser.parse_args(argv).tasks:
        found = list(cases(tasks.SCORED[task](), tasks.hierarchy(task)))
        rows += [(task, kept >= LEAST_UNASSIGNED, made <= MOST_INVENTED) for _, kept, made in found]
        print(task, *(f"| {name} {kept:.2f} {made:.3f}" for name, kept, made in found), flush=True)
    held = pd.DataFrame(rows, columns=["task", "unassigned", "not invented"]).assign(cases=1)
    by_task = held.groupby("task", sort=False).sum()
    print(pd.concat([by_task, by_task.sum().to_frame("all").T]).to_string())
