from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from gateforest.classify.forest import Calibration, Forest, Projection, projection
from gateforest.classify.forest.cleaning import cleaning_weights
from gateforest.classify.forest.screening import screen
from gateforest.classify.forest.trees import grow
from gateforest.classify.forest.tuning import tuned
from gateforest.data.modality import block_moments
from gateforest.hierarchy import SplitOptions
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge


def problem(seed, cells=400, features=6):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=cells)
    return (rng.normal(size=(cells, features)) + np.eye(3, features)[labels] * 2).astype(np.float32), labels


def converted(values, labels):
    theirs = RandomForestClassifier(8, min_samples_leaf=2, random_state=0).fit(values, labels)
    trees, had_gaps = [], np.isnan(values).any(axis=0)
    for tree in (own.tree_ for own in theirs.estimators_):
        weight, rounded = tree.weighted_n_node_samples, tree.threshold.astype(np.float32)
        share = np.where(had_gaps[tree.feature], tree.missing_go_to_left, weight[tree.children_left] / weight)
        trees.append(
            (
                tree.feature.clip(-1).astype(np.int32),
                np.where(rounded > tree.threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded),
                np.c_[tree.children_left, tree.children_right].astype(np.int32),
                np.where(tree.feature < 0, 0, share).astype(np.float32),
                tree.value[:, 0],
            )
        )
    return theirs, Forest.from_trees(trees)


@pytest.mark.parametrize("seed", range(4))
def test_a_grown_forest_is_as_accurate_as_scikit_learns_and_relies_on_the_same_features(seed):
    (values, labels), (new, truth) = problem(seed, 1500, 20), problem(seed + 10, 5000, 20)
    if seed % 2:  # skewed, and with gaps that say something of the class
        values, new = np.exp(3 * values), np.exp(3 * new)
        values[(labels == 0) & (values[:, 5] > 1), 1] = new[(truth == 0) & (new[:, 5] > 1), 1] = np.nan
    everyone = [np.arange(len(labels))]
    ours, importances = grow(values, labels, np.ones(1500), everyone, SplitOptions(), seed=0, threads=2)
    theirs = RandomForestClassifier(random_state=0).fit(values, labels)
    assert ours.is_sound(20)
    assert (ours.predict(values).argmax(axis=1) == labels).all()
    assert (ours.predict(new).argmax(axis=1) == truth).mean() > theirs.score(new, truth) - 0.01
    np.testing.assert_allclose(importances, theirs.feature_importances_, atol=0.03)


def test_a_tree_keeps_to_its_depth_and_its_smallest_leaf():
    values, labels = problem(0)
    shallow = SplitOptions(trees=1, max_depth=2)
    arguments = values, labels, np.ones(400), [np.arange(400)]
    assert len(grow(*arguments, shallow, seed=0, threads=1)[0].leaves) == 4
    assert len(grow(*arguments, SplitOptions(trees=1), seed=0, threads=1, leaf_cells=50)[0].leaves) <= 5


@pytest.mark.parametrize("seed", range(4))
def test_votes_equal_scikit_learns_with_and_without_gaps(seed):
    (values, labels), (new, _) = problem(seed), problem(seed + 10, 3000)
    if seed % 2:
        values[::3, 0] = new[::2, 0] = np.nan
    theirs, ours = converted(values, labels)
    new = np.r_[new, values]
    assert ours.is_sound(6)
    np.testing.assert_allclose(ours.predict(new, threads=2), theirs.predict_proba(new), atol=1e-6)


def test_a_cell_without_any_feature_gets_the_training_shares():
    theirs, ours = converted(*problem(0))
    at_roots = np.mean([tree.tree_.value[0, 0] for tree in theirs.estimators_], axis=0)
    np.testing.assert_allclose(ours.predict(np.full((1, 6), np.nan))[0], at_roots, atol=1e-6)


@pytest.mark.parametrize("seed", range(60))
def test_a_forest_that_passes_for_sound_is_safe_to_walk(seed):
    rng, (values, labels) = np.random.default_rng(seed), problem(0, 60)
    forest = converted(values, labels)[1]
    name = ("roots", "feature", "children")[seed % 3]
    changed = getattr(forest, name).copy()
    changed.flat[rng.integers(changed.size)] = rng.choice([-5, -1, 0, 1, 7, 10**9])
    forest = replace(forest, **{name: changed})
    if forest.is_sound(6):
        np.testing.assert_allclose(forest.predict(values).sum(axis=1), 1, atol=1e-5)
    else:
        assert not np.array_equal(changed, getattr(converted(values, labels)[1], name))


def test_calibration_recovers_the_true_probability():
    rng = np.random.default_rng(0)
    vote = rng.random(20_000)
    right = rng.random(len(vote)) < vote**3
    calibration = Calibration.fit(np.c_[vote, 1 - vote], np.c_[right, ~right])
    probes = np.linspace(0.1, 0.9, 9)
    np.testing.assert_allclose(calibration(np.c_[probes, 1 - probes])[:, 0], probes**3, atol=0.05)


def test_a_projection_is_ridge_regression_and_its_scores_leave_each_cell_out():
    values, labels = problem(0, 60)
    fitted, left_out = Projection.fit_and_score(values, labels)
    design = (values - values.mean(axis=0)) / (values.std(axis=0) + 0.1)
    targets = np.eye(3)[labels] - np.eye(3)[labels].mean(axis=0)
    ridge = Ridge(10 + projection.RIDGE * 60, fit_intercept=False)
    np.testing.assert_allclose(fitted(values), ridge.fit(design, targets).predict(design), atol=1e-5)
    np.testing.assert_allclose(
        left_out[0], ridge.fit(design[1:], targets[1:]).predict(design[:1])[0], atol=1e-5
    )


def test_screening_finds_each_classs_feature_wherever_it_stands():
    values, labels = problem(0, features=200)
    measured, order = np.tile(np.bincount(labels)[:, None], 200), np.random.default_rng(0).permutation(200)
    chosen = screen(block_moments(values, labels), measured, 20)
    assert set(chosen[:3]) == {0, 1, 2}
    assert (
        order[screen(block_moments(sp.csr_matrix(values[:, order]), labels), measured, 20)].tolist()
        == chosen.tolist()
    )


def test_cleaning_drops_a_mislabelled_cell_and_weights_a_small_cluster():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(0, 1, (300, 4)), rng.normal(12, 1, (300, 4)), rng.normal(-12, 0.3, (8, 4))]
    labels = np.repeat([1, 0, 1, 0], [1, 299, 300, 8])
    weights = cleaning_weights(values, labels, 0)
    assert weights[0] == 0
    assert set(weights[600:]) == {5}
    assert np.median(weights[1:600]) == 1


def test_tuning_takes_the_cheapest_setting_near_the_best():
    def accuracy(options):
        return (
            0.9 + 0.02 * (options.max_features == 0.1) + 0.02 * (options.trees >= 200) + 1e-6 * options.trees
        )

    chosen = tuned(SplitOptions(), 1000, accuracy)
    assert (chosen.max_features, chosen.max_depth, chosen.trees) == (0.1, 10, 200)


def test_a_projection_takes_an_unmeasured_feature_as_average():
    random = np.random.default_rng(0)
    fitted = Projection(random.normal(size=3).astype(np.float32), random.normal(size=(3, 2)))
    values, columns = random.normal(size=(300, 5)), [4, 0, 2]
    values[random.random(values.shape) < 0.3] = np.nan
    expected = np.nan_to_num(values[:, columns] - fitted.centre) @ fitted.weights
    expected[np.isnan(values[:, columns]).all(axis=1)] = np.nan
    assert np.isnan(expected).any()
    np.testing.assert_allclose(fitted(values, columns), expected, atol=1e-5)
