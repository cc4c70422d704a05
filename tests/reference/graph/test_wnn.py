import numpy as np
import pytest
from gateforest import GateforestError, GateforestWarning
from gateforest.reference import graph
from scipy.spatial.distance import cdist


def clustered(widths, cells=400, seed=0):
    random = np.random.default_rng(seed)
    types = random.integers(6, size=cells)
    embeddings = {
        f"m{i}": 1.5 * random.normal(size=(6, width))[types] + random.normal(size=(cells, width))
        for i, width in enumerate(widths)
    }
    return embeddings, types


def by_the_paper(embeddings, k):
    points = [values / np.linalg.norm(values, axis=1, keepdims=True) for values in embeddings.values()]
    distances = [cdist(p, p) for p in points]
    ranked = [np.argsort(d) for d in distances]
    scores, affinities = [], []
    for own, (p, d, order) in enumerate(zip(points, distances, ranked, strict=True)):
        listed = np.zeros_like(d)
        np.put_along_axis(listed, order[:, :k], 1, axis=1)
        closest, widths = np.sort(d)[:, 1], []
        for cell, overlap in enumerate(listed @ listed.T):
            fewest = (overlap > 0) & (overlap <= np.sort(overlap[overlap > 0])[k - 1])
            widths.append(np.sort(d[cell, fewest])[-k:].mean() - closest[cell])
        errors = np.array([np.linalg.norm(p[other[:, 1:k]].mean(axis=1) - p, axis=1) for other in ranked])
        fit = np.exp(-np.maximum(errors - closest, 0) / widths)
        scores.append(np.exp(np.clip(fit[own] / (np.delete(fit, own, axis=0) + 1e-4), 0, 200)).sum(axis=0))
        affinities.append(np.exp(-np.maximum(d.T - closest, 0) / widths))
    weights = scores / np.sum(scores, axis=0)
    total = sum(w * a for w, a in zip(weights, affinities, strict=True)).T
    candidate = np.zeros(total.shape, dtype=bool)
    np.put_along_axis(candidate, np.hstack([order[:, 1:200] for order in ranked]), True, axis=1)
    indices = np.argsort(-total * candidate)[:, :k]
    return weights, indices, np.sqrt((1 - np.take_along_axis(total, indices, axis=1)).clip(0) / 2)


@pytest.mark.parametrize(("widths", "k"), [((30, 18), 20), ((10, 12, 25), 8)])
def test_it_follows_the_published_recipe(widths, k):
    embeddings, _ = clustered(widths)
    weights, indices, distances = by_the_paper(embeddings, k)
    found = graph.weighted_neighbours(embeddings, k, threads=2)
    np.testing.assert_allclose(list(found.weights.values()), weights, atol=1e-3)
    assert (found.indices == indices).mean() > 0.995
    np.testing.assert_allclose(found.distances, distances, atol=2e-3)


def test_noise_drives_a_weight_toward_zero():
    embeddings, _ = clustered((30, 18), cells=1000)
    noise = np.random.default_rng(1).normal(size=(1000, 18))
    weights = [
        np.median(graph.weighted_neighbours({**embeddings, "m1": embeddings["m1"] + s * noise}).weights["m1"])
        for s in (0, 3, 30)
    ]
    assert weights[0] > 0.4 > weights[1] > weights[2]
    assert weights[2] < 0.2


@pytest.mark.parametrize("width", [2, 3, 5])
def test_a_few_dimensions_of_noise_do_not_take_over(width):
    embeddings, types = clustered((30,), cells=1500)
    found = graph.weighted_neighbours(
        {**embeddings, "few": np.random.default_rng(1).normal(size=(1500, width))}
    )
    assert np.median(found.weights["few"]) < 0.25
    assert (types[found.indices] == types[:, None]).mean() > 0.99


def test_cells_without_a_modality_get_neighbours_and_change_no_others():
    embeddings, types = clustered((30, 18))
    alone = graph.weighted_neighbours({name: values[50:] for name, values in embeddings.items()})
    embeddings["m1"][:50] = embeddings["m0"][0] = np.nan
    with pytest.warns(GateforestWarning, match="1 lack 'm0' and 50 lack 'm1'"):
        found = graph.weighted_neighbours(embeddings)
    np.testing.assert_array_equal(found.indices[50:] - 50, alone.indices)
    assert (found.weights["m0"][1:50] == 1).all()
    assert (types[found.indices[1:50]] == types[1:50, None]).mean() > 0.99
    assert np.isnan(found.weights["m0"][0])
    assert graph.fuzzy_graph(found.indices, found.distances)[0].nnz == 0


def test_equal_cells_and_the_smallest_sample_work():
    for embeddings in ({"a": np.ones((60, 12)), "b": np.zeros((60, 2))}, clustered((30, 18), cells=21)[0]):
        found = graph.weighted_neighbours(embeddings)
        np.testing.assert_allclose(sum(found.weights.values()), 1)
        assert all(len(set(row) - {cell}) == 20 for cell, row in enumerate(found.indices))
        assert np.isfinite(graph.fuzzy_graph(found.indices, found.distances).data).all()


@pytest.mark.parametrize(
    ("widths", "cells", "message"),
    [
        ((30, 18), 20, "21 or more cells.*there are 20"),
        ((30, 1), 50, "'m1', which has 1"),
        ((30,), 50, "two or more"),
    ],
)
def test_too_little_is_refused_with_the_numbers(widths, cells, message):
    with pytest.raises(GateforestError, match=message):
        graph.weighted_neighbours(clustered(widths, cells)[0])


def test_the_shared_graph_is_the_pruned_jaccard_index():
    indices = graph.weighted_neighbours(clustered((30, 18), cells=150)[0]).indices
    lists = [set(row) for row in indices]
    jaccard = np.array([[len(a & b) / len(a | b) for b in lists] for a in lists])
    np.testing.assert_allclose(graph.shared_graph(indices).toarray(), jaccard * (jaccard >= 1 / 15))
