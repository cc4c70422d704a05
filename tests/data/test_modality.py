import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.data import Batches, Cells, MatrixSource, Modality, Piece, sources
from gateforest.data.normalised import Normalised

from tests.tables import cells_of, stain


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("compiled", [False, True])
def test_any_block_of_any_pieces_equals_an_outer_join(seed, compiled, monkeypatch):
    monkeypatch.setattr(sources, "WORTH_COMPILING", 0 if compiled else 10**9)
    rng, names = np.random.default_rng(seed), np.array(list("abcdefgh"))
    cells = np.split(rng.permutation(40), [15, 16, 35])[:3]
    tables = [
        pd.DataFrame(rng.poisson(1, (len(own), 5)), index=own, columns=rng.permutation(names)[:5])
        for own in cells
    ]
    layouts = (np.asarray, sp.csr_matrix, sp.csc_array)
    pieces = [
        Piece(MatrixSource(layout(table.to_numpy())), list(table), table.index.to_numpy())
        for layout, table in zip(layouts, tables, strict=True)
    ]
    modality = Modality(pieces, 40)
    joined = pd.concat(tables).reindex(index=range(40), columns=modality.features).to_numpy(dtype=float)
    rows, columns = rng.permutation(40)[:25], rng.permutation(len(modality.features))[:4]
    np.testing.assert_array_equal(modality.dense(rows, columns), joined[np.ix_(rows, columns)])
    np.testing.assert_array_equal(modality.sparse(rows).toarray(), np.nan_to_num(joined[rows]))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("values", ["counts", "normalised"])
def test_moments_are_those_of_the_values_that_are_read(values, compiled, monkeypatch):
    monkeypatch.setattr(sources, "WORTH_COMPILING", 0 if compiled else 10**9)
    rng, names = np.random.default_rng(0), np.array(list("abcdefgh"))
    stored = rng.choice([0, 0, 1, 2, 15, 16, 300, 2.5, -1], (2, 20, 8))
    pieces = [
        Piece(MatrixSource(sp.csr_matrix(own)), list(rng.permutation(names)[:5]), cells, np.arange(2, 7))
        for own, cells in zip(stored, np.split(rng.permutation(40), 2), strict=True)
    ]
    data = Normalised(Cells({"rna": Modality(pieces, 40, values)}, Batches.pooled(40), pd.DataFrame()))
    rows, groups = rng.permutation(40)[:30], np.arange(30) % 3
    read, members = data.read_sparse("rna", rows).toarray(), np.eye(3)[groups].T
    expected = [members @ own for own in (read, read**2, read * np.sqrt(np.arange(1, 31))[:, None])]
    np.testing.assert_allclose(data.moments("rna", rows, groups), np.dstack(expected), rtol=1e-5)


def test_values_are_normalised_as_documented():
    table, genes = (
        stain({"T": 20, "B": 20}),
        pd.DataFrame(np.random.default_rng(0).poisson(2, (40, 9))).add_prefix("g"),
    )
    data, rows = Normalised(cells_of(table, rna=genes)), np.arange(40)
    expected = np.log1p(1e4 * genes.div(genes.sum(axis=1), axis=0)).to_numpy()
    np.testing.assert_allclose(data.read("rna", rows, np.array([4, 2])), expected[:, [4, 2]], rtol=1e-5)
    np.testing.assert_allclose(data.read_sparse("rna", rows).toarray(), expected, rtol=1e-5)
    np.testing.assert_allclose(data.read("prot", rows), np.log1p(table.select_dtypes("number")), rtol=1e-5)
