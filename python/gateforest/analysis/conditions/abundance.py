"""Whether shares differ between conditions. As in propeller (Phipson et al. 2022), their logits are tested
between samples, with variances that are moderated across the subsets."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ...diagnostics.ranking import adjusted
from ...diagnostics.shares import Share
from ...errors import listing, warn
from .design import Design
from .testing import FEATURES_FOR_MEDIAN, PRIOR_COUNT, Change, limma, residuals_of, sides_of

CLEAR = 0.05


def abundance_columns(shares: Sequence[Share], design: Design) -> dict[str, np.ndarray]:
    """The change is that of the two mean shares, so that it agrees with them and with the plot."""
    cells, totals, stopped = np.array([(s.cells, s.total, s.stopped) for s in shares]).transpose(1, 2, 0)
    by_sample, sides = pd.DataFrame([share.shares for share in shares]).T, (~design.treated, design.treated)
    first, second = (by_sample[side].mean().to_numpy() for side in sides)
    # A share of zero counts as half a cell, or the change would be infinite.
    least = PRIOR_COUNT / np.maximum(totals.sum(axis=0), 1)
    change, p_value = (
        np.log2(np.maximum(second, least) / np.maximum(first, least)),
        np.full(len(shares), np.nan),
    )
    if design.replicated:
        cells = np.minimum(cells, totals)  # a subset outside of `of` has no share of it
        tests = [share_change(cells, totals, design)]
        stopping = share_change(stopped, totals, design)
        if (is_uneven := stopping.p_value < CLEAR).any():
            tests += _despite_stopped_cells(cells, totals, stopped, is_uneven, design)
        # A test that points the other way, as after adjusting for batches, does not confirm the shares.
        p_values = np.array([np.where(test.difference * change < 0, 1, test.p_value) for test in tests])
        is_guarded = is_uneven & ~np.isnan(p_values[0])
        p_value = np.where(is_guarded, np.nan_to_num(p_values, nan=1).max(axis=0), p_values[0])
        is_explained = (p_values[0] < CLEAR) & (p_value >= CLEAR)
        if names := [share.subset for share in compress(shares, is_explained)]:
            warn(
                f"The shares of {listing(names)} differ, but so do those of the cells that stopped above "
                "them, which may explain it. They are not called changed. Look at why those cells stopped."
            )
    p_adjusted, is_tested = np.full(len(shares), np.nan), ~np.isnan(p_value)
    p_adjusted[is_tested] = adjusted(p_value[is_tested], int(is_tested.sum()))
    return {
        "share_first": first,
        "share_second": second,
        "abundance_change": np.where(cells.any(axis=0), change, np.nan),
        "abundance_p_value": p_value,
        "abundance_p_adjusted": p_adjusted,
    }


def _despite_stopped_cells(
    cells: np.ndarray, totals: np.ndarray, stopped: np.ndarray, is_uneven: np.ndarray, design: Design
) -> list[Change]:
    """The tests if a condition's surplus of stopped cells came from all subsets alike, or from this one."""
    usual = np.min(
        [
            stopped[side].sum(axis=0) / (totals[side].sum(axis=0) + 1e-9)
            for side in (~design.treated, design.treated)
        ],
        axis=0,
    )
    excess = (stopped - usual * totals) * is_uneven
    treated_has_more = excess[design.treated].sum(axis=0) > excess[~design.treated].sum(axis=0)
    has_more = treated_has_more == design.treated[:, None]
    with_surplus = cells + (excess * has_more).clip(0)
    return [
        share_change(cells, totals - stopped * is_uneven, design),
        share_change(with_surplus, totals, design),
    ]


class _Fit(NamedTuple):
    """Of one share. The arrays are for the first condition, the second, and both together."""

    difference: float
    variance: np.ndarray
    counting: np.ndarray
    """The part of the variance that counting cells must give."""
    freedom: np.ndarray
    weight: np.ndarray
    """What the variance is multiplied by in the variance of the difference."""


def share_change(cells: np.ndarray, totals: np.ndarray, design: Design) -> Change:
    """Of samples by shares, in log2 of the odds. NaN for a share that can't be tested.

    Each condition has its own variance, as in Welch's test. A small group that happens to agree well is no
    evidence, so the test with one pooled variance must hold too.
    """
    expected = totals * cells.sum(axis=0) / (totals.sum(axis=0) + 1e-9)
    # The prior count is on both sides of each ratio, so that a small sample is not read as different.
    inside, outside = expected + PRIOR_COUNT, totals - expected + PRIOR_COUNT
    logits = np.log2((cells + PRIOR_COUNT) / inside) - np.log2((totals - cells + PRIOR_COUNT) / outside)
    noise = (
        expected / inside**2
        + (totals - expected) / outside**2
        + 2 * expected * (totals - expected) / (inside * outside * totals.clip(1))
    ) / np.log(2) ** 2
    noise = np.maximum(noise, 1e-9)
    fits = {}
    for i in np.flatnonzero(cells.any(axis=0) & (cells < totals).any(axis=0)).tolist():
        has_parent = totals[:, i] > 0
        if (present := design if has_parent.all() else design.of(has_parent)).testable:
            fits[i] = _fit(logits[has_parent, i], noise[has_parent, i], totals[has_parent, i], present)
    change = Change(*np.full((2, cells.shape[1]), np.nan))
    if fits:
        difference, variance, counting, freedom, weight = map(np.array, zip(*fits.values(), strict=True))
        variance, freedom = np.array(
            [_moderated(*parts) for parts in zip(variance.T, counting.T, freedom.T, strict=True)]
        ).swapaxes(0, 1)
        parts = variance * weight.T
        welch = parts[:2].sum(axis=0) ** 2 / (parts[:2] ** 2 / freedom[:2]).sum(axis=0)
        tests = (welch, parts[:2].sum(axis=0)), (freedom[2], parts[2])
        p_values = [2 * stdtr(degrees, -np.abs(difference) / np.sqrt(total)) for degrees, total in tests]
        change.difference[list(fits)], change.p_value[list(fits)] = difference, np.max(p_values, axis=0)
    return change


def _fit(logits: np.ndarray, noise: np.ndarray, totals: np.ndarray, design: Design) -> _Fit:
    """A sample with few cells weighs less, as far as counting them adds to the scatter between samples."""
    residuals, freedom = residuals_of(logits, design.matrix)
    between = max((residuals**2).sum() / freedom.sum() - noise.mean(), 0)
    weights = 1 / (between + noise.mean() * np.mean(totals**-1.0) ** -1 / totals)
    root = np.sqrt(weights / weights.mean())
    matrix = design.matrix * root[:, None]
    contrast, (residuals, freedom) = np.linalg.pinv(matrix)[-1], residuals_of(logits * root, matrix)
    everyone, conditions = np.ones(len(logits), bool), (~design.treated, design.treated)
    groups = [*(sides if len(sides := sides_of(design, freedom)) == 2 else [everyone] * 2), everyone]
    degrees = np.array([freedom[group].sum() for group in groups])
    variance, counting = (
        np.array([part[group].sum() for group in groups]) / degrees
        for part in (residuals**2, freedom * noise * root**2)
    )
    weight = np.array([(contrast[group] ** 2).sum() for group in (*conditions, everyone)])
    return _Fit(contrast @ (logits * root), variance, counting, degrees, weight)


def _moderated(
    variance: np.ndarray, counting: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each variance drawn toward that of the other shares by limma, with its degrees of freedom."""
    usual, lent = counting + max(np.median(variance - counting), 0), 0.0
    if len(variance) >= FEATURES_FOR_MEDIAN:
        prior = limma().squeeze_var(np.maximum(variance / usual, 1e-5), round(float(np.median(freedom)), 6))
        # A few shares show their spread poorly, and lend no more than there are of them.
        lent = min(float(np.min(prior["df_prior"])), len(variance))
        variance = (lent * prior["var_prior"] * usual + freedom * variance) / (lent + freedom)
    return np.maximum(variance, counting), freedom + lent
