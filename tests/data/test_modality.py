import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.data import MatrixSource, Modality, Piece, sources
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
