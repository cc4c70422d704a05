"""The shipped weights on simulated splits that they were not trained on, and the reader's parts."""

import numpy as np
import pytest
from gateforest.classify.gating.reader import network
from gateforest.classify.gating.reader.network import shipped_networks
from gateforest.classify.gating.reader.panel import principal_components
from gateforest.threads import repeatable
from sklearn.decomposition import PCA

from training.examples import SIZES, example_of
from training.simulate import simulated_split

SEED = 2027
"""Not the seed of the training."""


def beliefs_of(cells, gates, elsewhere):
    networks, beliefs = shipped_networks(), network.Beliefs.none(len(gates.subset), *cells.values.shape)
    encodings = network.encoded(np, networks, cells)
    for done in range(network.ROUNDS):
        known = elsewhere * (done >= network.ROUNDS_ALONE)
        beliefs = network.next_beliefs(np, networks, encodings, cells, gates, known, beliefs)
    return beliefs


@pytest.fixture(scope="module")
def read():
    with repeatable(1):
        splits = [simulated_split(np.random.default_rng([SEED, number])) for number in range(200)]
        return [(split, beliefs_of(split.cells, split.gates, split.elsewhere)) for split in splits]


def test_the_weights_are_those_of_this_network():
    shapes = {name: (outputs, inputs + 1) for name, (inputs, outputs) in network.LAYERS.items()}
    assert [{name: layer.shape for name, layer in own.items()} for own in shipped_networks()] == [shapes] * 2


def gated_with_hindsight(split):
    """Each cell's subset by thresholds that leave as many cells positive as truly are."""
    negatives, gates = (~split.positive).sum(axis=1, keepdims=True), split.gates
    is_positive = split.cells.values.argsort(axis=1).argsort(axis=1) >= negatives
    holds = gates.marker @ is_positive == gates.positive[:, None]
    ors, ands = gates.layers
    passes = ands @ (ors @ holds == 0) == 0
    return np.where(passes.sum(axis=0) == 1, passes.argmax(axis=0), len(passes))


def test_it_is_nearly_as_accurate_as_thresholds_that_are_set_knowing_the_answer(read):
    """Many simulated splits are too faint for anyone, so no method comes near 1."""
    by_reader = np.mean([np.mean(own.subsets.argmax(axis=0) == split.subset) for split, own in read])
    assert by_reader > np.mean([np.mean(gated_with_hindsight(s) == s.subset) for s, _ in read]) - 0.03
    assert by_reader > 0.8
    assert np.mean([np.mean((own.positive > 0.5) == split.positive) for split, own in read]) > 0.88


def test_the_probabilities_are_roughly_calibrated(read):
    probability = np.concatenate([own.subsets.max(axis=0)[:200] for _, own in read])
    right = np.concatenate([(own.subsets.argmax(axis=0) == split.subset)[:200] for split, own in read])
    assert np.abs(np.bincount((probability * 10).astype(int), right - probability)).sum() < 0.07 * len(right)
    assert right[probability > 0.9].mean() > 0.9


def test_most_absent_subsets_get_hardly_a_cell(read):
    shares = [
        np.mean(own.subsets.argmax(axis=0) == subset)
        for split, own in read
        for subset in np.setdiff1d(np.arange(len(split.gates.subset)), split.subset)
    ]
    assert len(shares) > 100
    assert np.mean(np.array(shares) <= 0.005) > 0.7


def test_the_padding_of_the_training_changes_no_belief(read):
    small = [pair for pair in read if len(pair[0].subset) < 200 and len(pair[0].gates.marker) < 18]
    assert len(small) > 10
    for split, plain in small:
        example, kept = example_of(np.random.default_rng(0), split, *SIZES[-1])
        gates = example.gates._replace(
            layers=[1.0 * layer for layer in example.gates.layers],
            subset=1.0 * example.gates.subset,
            marker=1.0 * example.gates.marker,
        )
        padded = beliefs_of(example.cells, gates, example.elsewhere).subsets
        rows = [*range(len(split.gates.subset)), -1]
        np.testing.assert_allclose(padded[rows, : len(kept)], plain.subsets[:, kept], atol=0.02)


@pytest.mark.parametrize("width", [20, 200])
def test_principal_components_are_scikit_learns(width):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(500, 3)) * [9, 6, 3]) @ rng.normal(size=(3, width))
    values += rng.normal(size=values.shape)
    ours, theirs = principal_components(values.T.astype(np.float32))[:2], PCA(2).fit_transform(values)
    assert np.abs(np.diag(np.corrcoef(ours, theirs.T), 2)).min() > 0.999
