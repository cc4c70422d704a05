"""Times every public function through Python, R and the command line, beside an earlier commit.

Each language runs the functions in a new process, several times over: the first call includes what it has
to load, and the rest are warm. A whole process reads the input, classifies it, and ends.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import gateforest as gf
import numpy as np
import pandas as pd

from . import tasks
from .peer import timed
from .speed import write_for_r

FRONTS = ("python", "r", "shell")


def prepare(name: str, folder: Path) -> None:
    """A task, a folder of the data, or a number of simulated cells, with six donors drawn at random."""
    if name.isdigit():
        data = gf.datasets.simulate(int(name))
        counts = [data[modality] for modality in ("rna", "prot")]
        obs = data.obs.assign(study=name, reference=data.obs["truth"])
        values = np.hstack([own.to_df().to_numpy() for own in counts])
        data = tasks.assemble(values, *(own.var_names for own in counts), obs)
    else:
        data = {**tasks.SCORED, "atlas": tasks.atlas}.get(name, partial(tasks.read_folder, name))()
    donor = np.random.default_rng(0).integers(6, size=data.n_obs)
    data.obs = data.obs[["batch"]].assign(donor=[f"d{i}" for i in donor], group=np.where(donor < 3, "a", "b"))
    data.write_h5ad(folder / "cells.h5ad")
    write_for_r(data, folder)
    saving = "source(commandArgs(TRUE)); saveRDS(read_object('.'), 'cells.rds', compress = FALSE)"
    subprocess.run(["Rscript", "-e", saving, tasks.HERE / "counts.R"], cwd=folder, check=True)
    genes = data.var_names[data.var["feature_types"] == tasks.GENE]
    places = np.arange(len(genes))
    pd.DataFrame({"gene": genes, "chromosome": places % 10 + 1, "start": places}).to_csv(folder / "genes.csv")
    (folder / "cuts.csv").write_text("marker,name,batch,minimum,maximum,interactive\nCD3,,,1.5,2.5,False\n")


def checked_out(commit: str, folder: Path, with_r: bool) -> dict[str, str]:
    """The environment in which both languages find that commit."""
    (library := folder / "library").mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=tasks.HERE.parent)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    if with_r:
        subprocess.run(
            ["R", "CMD", "INSTALL", "-l", library, folder / "r-package"], check=True, capture_output=True
        )
        shutil.rmtree(core := library / "gateforest" / "python")
        core.symlink_to(folder / "python")  # so that both languages find the same compiled loops
    libraries = os.pathsep.join([str(library), os.environ.get("R_LIBS", "")])
    return {**os.environ, "PYTHONPATH": str(folder / "python"), "R_LIBS": libraries}


def measure(front: str, folder: Path, environment: dict[str, str], passes: int, until: str) -> pd.Series:
    def run(*command: object) -> str:
        done = subprocess.run(
            list(map(str, command)), env=environment, cwd=folder, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    if front == "shell":
        found = {}
        for name, words in {
            "classify": ["classify", "--hierarchy", "pbmc"],
            "classify --no-report": ["classify", "--hierarchy", "pbmc", "--no-report"],
            "classify, pbmc.yaml": ["classify", "--hierarchy", tasks.HERE / "hierarchies" / "pbmc.yaml"],
            "predict --no-report": ["predict", "--model", "classify/model.gateforest", "--no-report"],
            "map": ["map", "--reference", "cells.reference"],
        }.items():
            command = sys.executable, "-m", "gateforest", *words, "cells.h5ad", "-o", words[0], "--overwrite"
            if name != "map" or (folder / "cells.reference").exists():  # Python's turn saves it
                found[name, "whole"] = timed(run, *command)[1]
        return pd.Series(found)
    program = (
        [sys.executable, "-P", tasks.HERE / "calls_python.py"]
        if front == "python"
        else ["Rscript", tasks.HERE / "calls.R"]
    )
    rows = [line.split("\t") for line in run(*program, passes, until).splitlines() if line.count("\t") == 2]
    keys = pd.MultiIndex.from_tuples([(name, "first" if turn == "1" else "warm") for name, turn, _ in rows])
    medians = pd.Series([float(row[2]) for row in rows], keys).groupby(level=[0, 1], sort=False).median()
    if until == "end":
        medians["read and classify", "whole"] = timed(run, *program, 0, until)[1]
    return medians


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./run bench calls", description=__doc__)
    parser.add_argument("inputs", nargs="*", default=["pbmc5k", "40000"], help=prepare.__doc__)
    parser.add_argument("--beside", default="2206235", metavar="COMMIT", help="or '' for none")
    parser.add_argument("--through", nargs="+", choices=FRONTS, default=FRONTS)
    parser.add_argument("--passes", type=int, default=2)
    parser.add_argument("--until", choices=("classify", "analyses", "end"), default="end", help="in Python")
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as temporary:
        folder, versions = Path(temporary), {"now": dict(os.environ)}
        if arguments.beside:
            versions["before"] = checked_out(arguments.beside, folder / "before", "r" in arguments.through)
        prepare("pbmc5k", folder)
        for environment in versions.values():  # compiles the loops, as the first use after installing does
            measure("python", folder, environment, 1, "analyses")
        for name in arguments.inputs:
            prepare(name, folder)
            for front in arguments.through:
                times = pd.DataFrame(
                    {
                        key: measure(front, folder, own, arguments.passes, arguments.until)
                        for key, own in versions.items()
                    }
                )
                if arguments.beside:
                    times["times as fast"] = times["before"] / times["now"]
                shown = (
                    times.unstack()
                    .reindex(times.index.unique(0))
                    .dropna(axis=1, how="all")
                    .to_string(float_format="%.2f", na_rep="")
                )
                print(f"\n{name} through {front}, in seconds\n{shown}", flush=True)
