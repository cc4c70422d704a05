"""What each step adds: the score with one of them changed, tested over the subsets of all tasks."""

import argparse
from collections.abc import Sequence
from typing import Any

import gateforest as gf
import pandas as pd
from anndata import AnnData
from scipy.stats import friedmanchisquare, wilcoxon

from . import tasks

VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "flat": {},
    "RNA only": {"modalities": "rna"},
    "no registration": {"registration": "none"},
    "no growing": {"grow": False},
    "cleaning on": {"clean": True},
    "trees per batch": {"per_batch": True},
}
SLOW: dict[str, dict[str, Any]] = {"elastic": {"registration": "elastic"}, "tuning on": {"tune": True}}


def flattened(hierarchy: gf.Hierarchy) -> gf.Hierarchy:
    """Every leaf in one split, with all the gates on its path."""
    leaves = [subset.name for subset in hierarchy.subsets if not subset.children]
    gates = {leaf: " ".join(f"({subset.gate})" for subset in hierarchy.path(leaf)) for leaf in leaves}
    flat = gf.Hierarchy.from_dict({"subsets": gates})
    for marker, choice in hierarchy.markers.items():
        flat = flat.set_marker(str(marker), choice.default)
    return flat


def f1_by_variant(
    data: AnnData, hierarchy: gf.Hierarchy, variants: dict[str, dict[str, Any]]
) -> pd.DataFrame:
    has_genes = (data.var["feature_types"] == tasks.GENE).any()
    return pd.DataFrame(
        {
            name: tasks.f1_table(
                data.obs,
                tasks.classify(data, flattened(hierarchy) if name == "flat" else hierarchy, **options),
            )
            for name, options in variants.items()
            if has_genes or "modalities" not in options
        }
    )


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./run bench ablations", description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["pbmc", "marrow", "studies", "covid", "mouse", "teaseq"])
    parser.add_argument("--also", nargs="+", default=[], choices=list(SLOW), help="slow variants")
    arguments = parser.parse_args(argv)
    variants = VARIANTS | {name: SLOW[name] for name in arguments.also}
    f1 = pd.concat(
        {
            name: f1_by_variant(tasks.SCORED[name](), tasks.hierarchy(name), variants)
            for name in arguments.tasks
        }
    )
    table = f1.groupby(level=[0, 1], sort=False).mean().groupby(level=0, sort=False).mean().T
    for name in table.index[1:]:
        change = (f1[name] - f1["default"]).dropna()
        p = wilcoxon(change).pvalue if change.any() else 1.0
        table.loc[name, ["subsets", "mean change", "Wilcoxon p"]] = [len(change), change.mean(), p]
    print(table.to_string(float_format="{:.3g}".format, na_rep=""))
    complete = f1.dropna(axis=1)
    test = friedmanchisquare(*complete.to_numpy().T)
    print(
        f"Friedman test of {complete.shape[1]} variants over {len(complete)} subsets: p = {test.pvalue:.2g}"
    )
