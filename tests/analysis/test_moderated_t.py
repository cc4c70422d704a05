import numpy as np
import pylimma
import pytest
from gateforest.analysis.conditions.testing import FEW_FEATURES, moderated_t


@pytest.mark.parametrize("features", [1, 2, 12, 600])
def test_it_equals_limmas_own_fit(features):
    random = np.random.default_rng(features)
    matrix = np.column_stack([np.ones(9), random.normal(40, 10, 9), np.arange(9) > 4])
    values = random.normal(size=(9, features)) * random.lognormal(0, 0.5, features)
    weights = random.uniform(0.1, 5, values.shape)
    fit = pylimma.lm_fit(values.T, matrix, weights=weights.T)
    fit = pylimma.e_bayes(fit, robust=features >= FEW_FEATURES)
    expected = fit["coefficients"][:, -1], fit["t"][:, -1], fit["df_total"]
    for found, wanted in zip(moderated_t(values, weights, matrix), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-6)
