import subprocess

import gateforest as gf
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

# Cells, matrices and columns of every type, each with an NA, for R to build an object from.
PARTS = """
read <- function(name) {
  values <- methods::as(Matrix::readMM(paste0(name, ".mtx")), "CsparseMatrix")
  dimnames(values) <- list(readLines(paste0(name, ".txt")), readLines("cells.txt"))
  values
}
rna <- read("rna")
adt <- read("prot")
n <- ncol(rna)
columns <- data.frame(
  flag = rep_len(c(TRUE, NA, FALSE), n), count = rep_len(c(1L, NA, 3L), n), size = rep_len(c(0.5, NA), n),
  text = rep_len(c("NA", NA, "caf\\u00e9"), n),
  kind = factor(rep_len(c("z", NA, "a"), n), c("z", "unused", "a")),
  dose = ordered(rep_len(c("low", "high"), n), c("low", "high")), row.names = colnames(rna)
)
pca <- matrix(seq_len(2 * n) / 4, n, dimnames = list(colnames(rna), c("PC_1", "PC_2")))
"""


@pytest.fixture(scope="session")
def simulated():
    return gf.datasets.simulate(400, batches=1)


@pytest.fixture(scope="session")
def folder(tmp_path_factory, simulated):
    folder = tmp_path_factory.mktemp("r")
    for name in ("rna", "prot"):
        scipy.io.mmwrite(folder / f"{name}.mtx", sp.csc_matrix(simulated[name].X.T, dtype=float))
        (folder / f"{name}.txt").write_text("\n".join(simulated[name].var_names) + "\n")
    (folder / "cells.txt").write_text("\n".join(simulated.obs_names) + "\n")
    return folder


@pytest.fixture(scope="session")
def rscript(folder):
    """Runs code in an R of its own, which has none of gateforest."""

    def run(code):
        (folder / "script.R").write_text(PARTS + code)
        done = subprocess.run(["Rscript", "script.R"], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


@pytest.fixture(scope="session")
def check_columns():
    def check(obs):
        def start(name):
            return [None if pd.isna(value) else value for value in obs[name].iloc[:3]]

        assert start("flag") == [True, None, False]
        assert (start("count"), obs["count"].dtype) == ([1, None, 3], "Int32")
        assert start("size") == [0.5, None, 0.5]
        assert start("text") == ["NA", None, "café"]
        assert (start("kind"), list(obs["kind"].cat.categories)) == (["z", None, "a"], ["z", "unused", "a"])
        assert obs["dose"].min() == "low"

    return check
