"""Simulated doublets: the values of a droplet that holds a cell and its partner."""

import numpy as np

from ..names import RNA
from .jobs import Job
from .normalised import Normalised

KEPT = (0.6, 1.0)
"""The share of two cells' antibody that a droplet holds. It varies, so that size is not all."""


def summed(data: Normalised, name: str, rows: np.ndarray, partners: np.ndarray, one: Job, other: Job) -> Job:
    """`one` and `other` give the values of the rows and of the partners, as `Normalised.read` has them."""
    if not data.is_counts(name):  # a scale that is not known to add up
        return Job(np.maximum, one, other)
    if name != RNA:
        return Job(_antibodies, one, other)
    own, partner = data.totals(RNA)[rows], data.totals(RNA)[partners]
    return Job(_genes, one, other, share=(own / np.maximum(own + partner, 1e-9)).astype(np.float32)[:, None])


def _genes(one: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.log1p(share * np.expm1(one) + (1 - share) * np.expm1(other))


def _antibodies(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    random, total = np.random.default_rng(0), np.expm1(one) + np.expm1(other)
    kept, counts = random.uniform(*KEPT, (len(total), 1)), np.nan_to_num(total).clip(0).round().astype(int)
    # Drawn in the order of the values, which neither names nor places of features change.
    order = np.argsort(np.arange(1, len(counts) + 1) @ counts, kind="stable")
    counts[:, order] = random.binomial(counts[:, order], kept)
    return np.where(np.isnan(total), np.nan, np.log1p(counts)).astype(np.float32)
