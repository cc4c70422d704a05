"""Tests against limma itself, which conda-forge lacks. .ci/bioconductor runs this file."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from gateforest.analysis.conditions.abundance import share_change
from gateforest.analysis.conditions.design import Design
from gateforest.analysis.conditions.testing import count_change, moderated_t
from scipy.special import stdtr

TREATED = np.arange(12) % 2 == 1
DESIGN = Design(np.arange(12), TREATED, np.repeat(["a", "b"], 6))


def by_limma(folder, values, fit):
    """`values` are samples by features, and `fit` is R code."""
    np.savetxt(folder / "values.txt", values.T)
    np.savetxt(folder / "design.txt", DESIGN.matrix)
    script = f"""
    .libPaths("/usr/lib/R/site-library")
    library(limma)
    values <- as.matrix(read.table("values.txt"))
    design <- as.matrix(read.table("design.txt"))
    write.csv(topTable({fit}, coef = ncol(design), number = Inf, sort.by = "none"), "found.csv")
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=folder, check=True)
    return pd.read_csv(folder / "found.csv")


def test_the_moderated_test_is_limmas(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 40)) * rng.lognormal(0, 0.5, 40) + TREATED[:, None] * rng.normal(size=40)
    expected = by_limma(tmp_path, values, "eBayes(lmFit(values, design))")
    difference, t, freedom = moderated_t(values, np.ones_like(values), DESIGN.matrix)
    assert difference == pytest.approx(expected["logFC"])
    assert 2 * stdtr(freedom, -np.abs(t)) == pytest.approx(expected["P.Value"], rel=1e-4)


def test_genes_change_as_by_voom(tmp_path):
    rng = np.random.default_rng(0)
    means = rng.lognormal(4, 1, 1000) * rng.gamma(20, 1 / 20, (12, 1000))
    means[np.ix_(TREATED, np.arange(40))] *= np.tile([3, 1 / 3], 20)
    counts = rng.poisson(means)
    expected = by_limma(tmp_path, counts, "eBayes(lmFit(voom(values, design), design), robust = FALSE)")
    change = count_change(counts.astype(float), DESIGN, np.full(12, 100), few=False)
    assert change.difference == pytest.approx(expected["logFC"], abs=0.1)
    ours, theirs = change.p_value < 1e-3, expected["P.Value"] < 1e-3
    assert theirs.sum() >= 30
    assert (ours != theirs).sum() <= 3


def test_shares_change_as_by_propellers_method(tmp_path):
    """That is limma's moderated test of the logits."""
    rng = np.random.default_rng(0)
    cells = rng.poisson(rng.uniform(300, 3000, 10) * rng.lognormal(0, 0.2, (12, 10)))
    cells[TREATED, 0] //= 3
    totals = np.broadcast_to(cells.sum(axis=1, keepdims=True), cells.shape)
    expected = by_limma(tmp_path, np.log2(cells / (totals - cells)), "eBayes(lmFit(values, design))")
    change = share_change(cells, totals, DESIGN)
    assert change.difference == pytest.approx(expected["logFC"], abs=0.05)
    assert list(change.p_value < 1e-3) == list(expected["P.Value"] < 1e-3) == [True] + [False] * 9
