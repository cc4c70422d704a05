"""Mapping RNA-only cells onto a reference: labels, protein, a missing type, and speed."""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import gateforest as gf
import numpy as np
import pandas as pd
from anndata import AnnData
from gateforest.names.antibodies import antigen_key
from sklearn.metrics import roc_auc_score

from . import tasks
from .peer import run_seurat, timed

PREDICTED = "predicted_reference"


def build(data: AnnData, labels: str = "reference") -> gf.Reference:
    return gf.tl.build_reference(data, labels, verbose=False)


def mapped(query: AnnData, reference: gf.Reference) -> AnnData:
    genes = query[:, query.var["feature_types"] == tasks.GENE].copy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gf.GateforestWarning)
        gf.tl.map_query(genes, reference, key_added=PREDICTED, verbose=False)
    return genes


def protein_correlation(query: AnnData, imputed: pd.DataFrame) -> str:
    """The median over the shared antibodies. The measured ones are log-ratios within each cell."""
    counts = query[:, query.var["feature_types"] == tasks.ANTIBODY].to_df().sparse.to_dense()
    counts = counts.rename(columns=antigen_key)
    imputed = imputed.rename(columns=antigen_key).set_axis(counts.index)
    shared = [name for name in imputed if name in counts and "igg" not in name.casefold()]
    measured = np.log1p(counts[shared].div(np.exp(np.log1p(counts[shared]).mean(axis=1)), axis=0))
    return f"{measured.corrwith(imputed[shared]).median():.3f} over {len(shared)} antibodies"


def accuracy() -> None:
    source, query = tasks.read_folder("pbmc10k"), tasks.read_folder("pbmc5k")
    reference, wall, cpu = timed(build, source)
    print(f"Built from pbmc10k in {wall:.1f} s ({cpu:.1f} s CPU)")
    result, wall, cpu = timed(mapped, query, reference)
    print(
        f"pbmc5k, published labels: score {tasks.score(query.obs, result.obs[PREDICTED]):.3f}, protein "
        f"{protein_correlation(query, result.obsm['predicted_protein'])}, {wall:.1f} s ({cpu:.1f} s CPU)"
    )
    back = mapped(source, build(query)).obs[PREDICTED]
    print(f"pbmc10k onto pbmc5k: score {tasks.score(source.obs, back):.3f}")
    gf.tl.classify(source, Path(__file__).parent / "hierarchies" / "pbmc.yaml", verbose=False)
    own = mapped(query, build(source, "celltype")).obs[PREDICTED]
    print(f"pbmc5k, labels from the gates: score {tasks.score(query.obs, own):.3f}")


def seurat() -> None:
    folder, query = Path(os.environ["GATEFOREST_DATA"]), tasks.read_folder("pbmc5k")
    tables = run_seurat("mapping", {}, folder / "pbmc10k", folder / "pbmc5k")
    wall, cpu = tables["time"].iloc[0]
    print(
        f"Seurat: score {tasks.score(query.obs, tables['labels'].iloc[:, 0]):.3f}, protein "
        f"{protein_correlation(query, tables['protein'])}, {wall:.1f} s ({cpu:.1f} s CPU)"
    )


def missing() -> None:
    source, query, tissue = (tasks.read_folder(name) for name in ("pbmc10k", "pbmc5k", "malt2k"))
    only = query[query.obs["reference"] == "B"]
    for name, queries in (
        ("B", {"pbmc5k": query, "malt2k": tissue, "its B cells alone": only}),
        ("NK", {"pbmc5k": query}),
    ):
        reference = build(source[source.obs["reference"] != name])
        for title, cells in queries.items():
            obs = mapped(cells, reference).obs
            absent, unassigned = (obs["reference"] == name).to_numpy(), obs[PREDICTED] == "Unassigned"
            text = f"Without {name}, {title}: {unassigned[absent].mean():.1%} of {name} cells Unassigned"
            text += f", {(obs[f'{PREDICTED}_prob'][absent] >= 0.9).mean():.1%} labelled at 0.9 or more"
            if not absent.all():
                text += f", AUROC {roc_auc_score(absent, -obs['mapping_score']):.3f}"
                text += f"; {unassigned[~absent].mean():.1%} of the others Unassigned"
            print(text)


def speed(cells: int) -> None:
    atlas, reference = tasks.atlas(cells), build(tasks.read_folder("pbmc10k"))
    query = atlas[:, atlas.var["feature_types"] == tasks.GENE].copy()
    for batch in ("batch", False):
        _, wall, cpu = timed(gf.tl.map_query, query, reference, batch=batch, verbose=False)
        print(f"{cells:,} cells, {query.n_vars:,} genes, batch={batch}: {wall:.1f} s ({cpu:.1f} s CPU)")
    with tempfile.TemporaryDirectory() as folder:
        reference.save(Path(folder, "reference"))
        query.write_h5ad(Path(folder, "query.h5ad"))
        command = [
            sys.executable,
            "-m",
            "gateforest",
            "map",
            "query.h5ad",
            "--reference",
            "reference",
            "-o",
            "out",
        ]
        wall = timed(subprocess.run, [*command, "--quiet"], cwd=folder, check=True)[1]
        print(f"gateforest map, from file to files: {wall:.1f} s")


def main(argv: Sequence[str] | None = None) -> None:
    parts = {
        "accuracy": accuracy,
        "missing": missing,
        "speed": lambda: speed(arguments.cells),
        "seurat": seurat,
    }
    parser = argparse.ArgumentParser(prog="bench mapping", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--cells", type=int, default=50_000, help="for speed")
    arguments = parser.parse_args(argv)
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
