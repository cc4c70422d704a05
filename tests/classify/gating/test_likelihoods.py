"""The model's compiled and batched densities against SciPy's."""

import numpy as np
import pytest
from gateforest.classify.gating import levels_kernel, mixture, mixture_kernel
from scipy import stats
from scipy.special import softmax


@pytest.mark.parametrize("seed", range(3))
def test_the_densities_of_levels_are_those_of_a_t_distribution(seed):
    random = np.random.default_rng(seed)
    grids = random.uniform(0.1, 3, (2, 4, 50)).astype(np.float32)
    heights, errors, expected = (random.uniform(0.01, top, (2, 7)).astype(np.float32) for top in (6, 0.3, 1))
    level, contrast, low, high = grids.transpose(1, 0, 2)[:, :, None]
    above = heights[..., None] - level
    negative = stats.t.pdf(above, 7, 0, np.sqrt(low + errors[..., None]))
    positive = stats.t.pdf(above, 7, contrast, np.sqrt(high + errors[..., None]))
    negative, positive = (
        np.where(above > contrast, np.minimum(negative, positive / 1000), negative),
        np.where(above < 0, np.minimum(positive, negative / 1000), positive),
    )
    either = expected[..., None] * positive + (1 - expected[..., None]) * negative
    both = levels_kernel.densities(grids, heights, errors)
    np.testing.assert_allclose(levels_kernel.in_either_state(both, expected), either, rtol=1e-3)

    posterior = random.dirichlet(np.full(50, 0.05), 2)  # most points are negligible
    chances = np.einsum("tg,tpg->pt", posterior, expected[..., None] * positive / either)
    found = levels_kernel.positive_chances(grids, heights, errors, expected, posterior)
    np.testing.assert_allclose(found, chances, atol=1e-5)


def test_a_components_likelihood_is_that_of_a_t_distribution():
    random = np.random.default_rng(0)
    values, shares = random.normal(size=(300, 4)), random.dirichlet(np.ones(3), 300).T
    pooled, prior = np.diag([1.0, 2, 3, 4]), mixture.PRIOR_CELLS
    found, _ = mixture._components(np.c_[values, np.ones(300)], shares, np.ones_like(shares), pooled)
    offsets = []
    for share, own in zip(shares, found, strict=True):
        scatter = np.cov(values.T, aweights=share, ddof=0) * share.sum()
        shape = (scatter + prior * pooled) / (share.sum() + prior)
        mean = np.average(values, axis=0, weights=share)
        offsets.append(own - stats.multivariate_t.logpdf(values, mean, shape, mixture.DEGREES))
    assert np.ptp(offsets) < 1e-3  # one constant for all cells and components


def test_cells_are_shared_out_by_likelihood_and_gate():
    random = np.random.default_rng(0)
    likelihood, context = 300 * random.normal(size=(4, 50)), random.normal(size=(4, 50))
    passing, classes = random.random((2, 50)), np.array([0, 1, 2, 2])
    gates = np.vstack([passing, np.maximum(1 - passing.sum(axis=0), 0)])[classes] + 0.01
    np.testing.assert_allclose(
        mixture_kernel.placed(likelihood, context, passing, classes, 0.01),
        softmax(likelihood + context + np.log(gates), axis=0),
        atol=1e-12,
    )
