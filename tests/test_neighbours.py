import numpy as np
import pytest
from gateforest.neighbours import closest_centres, nearest
from scipy.spatial.distance import cdist


@pytest.mark.parametrize("seed", range(8))
def test_few_points_are_searched_exactly(seed):
    random = np.random.default_rng(seed)
    cells, width, k = random.integers(1, [1500, 35, 260])
    points, queries = random.normal(size=(cells, width)), random.normal(size=(300, width))
    found, true = nearest(points, k, queries), cdist(queries, points)
    np.testing.assert_allclose(found.distances, np.sort(true)[:, :k], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(true, found.indices, axis=1), found.distances, atol=1e-5)


def test_equal_points_come_first_in_their_own_list_and_are_no_hubs():
    found = nearest(np.ones((900, 3)), 10)
    assert (found.indices[:, 0] == np.arange(900)).all()
    assert set(np.bincount(found.indices.ravel())) == {10}


def test_the_index_finds_most_neighbours_whatever_the_threads():
    random = np.random.default_rng(0)
    points = 2 * random.normal(size=(8, 10))[random.integers(8, size=8000)] + random.normal(size=(8000, 10))
    found = nearest(points, 20, searched=1000)
    exact = np.argsort(cdist(points[:300], points))[:, :20]
    assert np.mean([np.isin(a, b) for a, b in zip(exact, found.indices, strict=False)]) > 0.95
    np.testing.assert_array_equal(nearest(points, 20, searched=1000, threads=3).indices, found.indices)


def test_the_index_fills_a_list_that_its_groups_cannot():
    points = np.random.default_rng(0).normal(size=(1000, 4))
    found = nearest(points, 600, searched=200)
    np.testing.assert_allclose(found.distances, np.sort(cdist(points, points))[:, :600], atol=1e-5)


@pytest.mark.parametrize("k", [1, 7, 50])
def test_centres_come_in_the_order_of_their_distance(k):
    random = np.random.default_rng(k)
    centres, points = random.normal(1e4, size=(30, 5)), random.normal(1e4, size=(3000, 5))
    true = cdist(points, centres)
    found = np.take_along_axis(true, closest_centres(centres, k, points, 2), axis=1)
    np.testing.assert_allclose(found, np.sort(true)[:, :k], atol=1e-4)
