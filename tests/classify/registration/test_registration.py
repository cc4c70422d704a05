import numpy as np
import pytest
from gateforest import GateforestError, Hierarchy
from gateforest.classify.registration import register
from gateforest.classify.registration.axis import Axis
from gateforest.classify.registration.density import GRID, STEP, Density
from gateforest.classify.registration.warp import Warp
from scipy.stats import gaussian_kde

from tests.tables import GATES, cells_of, stain

SIZES = {"T": 500, "B": 300, "NK": 200}


def registered(cells, feature, **arguments):
    registration = register(cells, **arguments)
    return registration.dense(np.arange(len(cells)))[:, registration.features.index(feature)]


def median(values, cells, truth, batch):
    return np.median(values[(cells.metadata["truth"] == truth) & (cells.metadata["batch"] == batch)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("peaks", [(1.2, 6.0), (4.5, 5.6), (0.0, 2.0)])
def test_the_warp_is_scikit_fdas(peaks):
    from skfda import FDataGrid
    from skfda.preprocessing.registration import landmark_elastic_registration_warping

    warp = Warp.through(*peaks, counts=True)
    # scikit-fda maps a domain onto itself, so both sides are scaled to the unit interval.
    (start, *_, end), top = warp.values, warp.registered[-1]
    grid = np.linspace(0, 1, 300)
    theirs = landmark_elastic_registration_warping(
        FDataGrid(np.zeros((1, len(grid))), grid),
        landmarks=[np.array([1, 3]) / top],
        location=(np.array(peaks) - start) / (end - start),
    )
    np.testing.assert_allclose(
        warp(start + grid * (end - start)), top * theirs.data_matrix[0, :, 0], atol=1e-10
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_warp_rises_and_hits_its_landmarks(seed):
    rng = np.random.default_rng(seed)
    low = rng.uniform(0, 6)
    high, counts = low + rng.uniform(0.3, 6), bool(seed % 2)
    warp = Warp.through(low, high, counts=counts)
    np.testing.assert_allclose(warp(np.array([low, high])), [1, 3])
    assert (np.diff(warp(np.linspace(0 if counts else -200, 200, 5000))) > 0).all()


def test_the_binned_density_is_scipys():
    values = np.random.default_rng(0).normal([3, 7], 0.5, (500, 2)).ravel()
    density = Density(values, counts=False)
    exact = gaussian_kde(values, bw_method=density.bandwidth / values.std(ddof=1))(GRID)
    np.testing.assert_allclose(density.curve / len(values) / STEP, exact, atol=0.005)
    assert [round(valley.position) for valley in density.valleys] == [5]


@pytest.mark.parametrize("mean", [0.2, 0.7, 1.5, 4, 30])
def test_the_gaps_between_low_counts_are_no_valleys(mean):
    counts = np.random.default_rng(0).poisson(mean, 50_000)
    assert Density(Axis().position(np.log1p(counts)), counts=True).valleys == []


def test_batches_of_different_depth_meet_at_one_and_three():
    cells = cells_of(stain(SIZES), stain(SIZES, background=60, strength=4, batch="b", seed=1))
    values = registered(cells, "CD19")
    for batch in "ab":
        assert median(values, cells, "T", batch) == pytest.approx(1, abs=0.15)
        assert median(values, cells, "B", batch) == pytest.approx(3, abs=0.15)


def test_the_dim_one_of_three_peaks_is_not_the_positive_landmark():
    levels = {"T": {"CD4": 900}, "Monocyte": {"CD4": 90}, "B": {"CD4": 0}}
    cells = cells_of(stain({"T": 200, "Monocyte": 900, "B": 300}, levels))
    values = registered(cells, "CD4")
    assert median(values, cells, "T", "a") == pytest.approx(3, abs=0.15)
    assert 1.5 < median(values, cells, "Monocyte", "a") < 2.5


def test_a_lone_peak_follows_the_other_batches_or_the_hierarchy():
    sorted_t = stain({"T": 400}, batch="b", seed=1)
    both, alone = cells_of(stain(SIZES), sorted_t), cells_of(sorted_t)
    assert median(registered(both, "CD3"), both, "T", "b") == pytest.approx(3, abs=0.15)
    assert median(registered(both, "CD19"), both, "T", "b") == pytest.approx(1, abs=0.15)
    assert np.median(registered(alone, "CD3")) == pytest.approx(1, abs=0.15)
    declared = Hierarchy.from_text(GATES + "landmarks:\n  CD3: {batches: {b: [null, 6.0]}}")
    assert np.median(registered(alone, "CD3", hierarchy=declared)) == pytest.approx(3, abs=0.15)


def test_a_batch_that_the_data_lacks_is_an_error():
    hierarchy = Hierarchy.from_text(GATES + "landmarks:\n  CD3: {batches: {z: [2, 6]}}")
    with pytest.raises(GateforestError, match="the batch 'z'"):
        register(cells_of(stain(SIZES)), hierarchy)


def test_a_constant_antibody_is_flagged_first_and_shifts_nothing():
    tables = [
        stain(SIZES),
        stain(SIZES, batch="b", seed=1),
        stain(SIZES, strength=0.1, batch="faint", seed=2),
    ]
    clean = registered(cells_of(*tables), "CD56")
    tables[1]["CD19"] = 0
    cells = cells_of(*tables)
    review = register(cells, Hierarchy.from_text(GATES)).review
    assert review.loc[0, ["feature", "batch"]].tolist() == ["CD19", "b"]
    assert review["severity"].is_monotonic_decreasing
    assert "faint" in set(review["batch"])
    np.testing.assert_allclose(registered(cells, "CD56"), clean)
    assert np.isnan(registered(cells, "CD19")[cells.metadata["batch"] == "b"]).all()


@pytest.mark.filterwarnings("ignore")
def test_elastic_registration_lines_up_a_shoulder():
    sizes = {"low": 3000, "shoulder": 1000}
    tables = [stain(sizes, {"low": {"X": 0}, "shoulder": {"X": x}}, batch=str(x)) for x in (14, 22)]
    cells, apart = cells_of(*tables), {}
    for method in ("landmark", "elastic"):
        values = registered(cells, "X", method=method)
        apart[method] = median(values, cells, "shoulder", "22") - median(values, cells, "shoulder", "14")
        assert (np.diff(values[np.argsort(tables[0]["X"])]) >= 0).all()
    assert abs(apart["elastic"]) < 0.6 * apart["landmark"]
