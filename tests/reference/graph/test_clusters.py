import igraph
import numpy as np
import pytest
import scipy.sparse as sp
from gateforest.neighbours import nearest
from gateforest.reference.graph import shared_graph
from gateforest.reference.graph.graphs import clusters


@pytest.mark.parametrize("seed", range(3))
def test_modularity_is_that_of_igraphs_leiden(seed):
    rng = np.random.default_rng(seed)
    points = 2 * rng.normal(size=(8, 6))[rng.integers(8, size=800)] + rng.normal(size=(800, 6))
    edges = shared_graph(nearest(points, 20).indices)
    edges = (edges - sp.diags(edges.diagonal())).tocsr()
    upper = sp.triu(edges).tocoo()
    peer = igraph.Graph(800, list(zip(upper.row.tolist(), upper.col.tolist(), strict=True)))
    best = peer.community_leiden("modularity", upper.data.tolist()).membership
    ours, theirs = (peer.modularity(list(own), upper.data.tolist()) for own in (clusters(edges), best))
    assert ours > theirs - 0.01


def test_cells_without_edges_stay_alone():
    assert list(clusters(sp.csr_matrix((3, 3)))) == [0, 1, 2]
