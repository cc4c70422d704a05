"""Two conditions compared between samples, so that many cells of one donor count as one observation."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

LEAST_SAMPLES, LEAST_PAIRS = 2, 3


@dataclass(frozen=True)
class Design:
    """A unit is the cells of one sample in one condition."""

    sample: np.ndarray
    treated: np.ndarray
    batch: np.ndarray | None = None
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    """Floats are fitted as a slope, and anything else as groups."""

    def of(self, units: np.ndarray) -> Design:
        covariates = {name: values[units] for name, values in self.covariates.items()}
        return Design(
            self.sample[units],
            self.treated[units],
            None if self.batch is None else self.batch[units],
            covariates,
        )

    @property
    def sizes(self) -> tuple[int, int]:
        return int((~self.treated).sum()), int(self.treated.sum())

    @property
    def replicated(self) -> bool:
        return min(self.sizes) >= LEAST_SAMPLES

    @cached_property
    def paired(self) -> bool:
        """Not where pairing would waste most units."""
        pairs = len(np.intersect1d(self.sample[self.treated], self.sample[~self.treated]))
        return 2 * pairs == len(self.sample) or pairs >= max(LEAST_PAIRS, len(self.sample) / 4)

    @cached_property
    def terms(self) -> dict[str, np.ndarray]:
        """The columns that stand for each thing to adjust for."""
        terms = {"sample": _groups(self.sample)} if self.paired else {}
        if self.batch is not None:
            # Where most samples of both conditions have a batch of their own, its effect is part of the
            # scatter between samples. A few such samples can't show that scatter, and so are of no use.
            is_alone = ~pd.Series(self.batch).duplicated(keep=False).to_numpy()
            sides = is_alone[self.treated], is_alone[~self.treated]
            is_scatter = all(side.sum() >= max(LEAST_SAMPLES, len(side) / 2) for side in sides)
            terms["batch"] = _groups(self.batch)[
                :, np.unique(pd.factorize(self.batch)[0][~(is_alone & is_scatter)])
            ]
        for name, values in self.covariates.items():
            is_number = values.dtype.kind == "f"
            terms[name] = (
                ((values - values.mean()) / (values.std() or 1))[:, None] if is_number else _groups(values)
            )
        return terms

    @cached_property
    def matrix(self) -> np.ndarray:
        """Of full rank. Its last column is the condition, unless that is `confounded`."""
        return _independent([*self.terms.values(), self.treated[:, None]])

    @cached_property
    def confounded(self) -> list[str]:
        """The terms that leave nothing of the condition: one that does so alone, or else all."""

        def explain(names: list[str]) -> bool:
            columns = [np.ones((len(self.sample), 1)), *(self.terms[name] for name in names)]
            return _independent([*columns, self.treated[:, None]]).shape == _independent(columns).shape

        return next(
            (names for names in (*([name] for name in self.terms), list(self.terms)) if explain(names)), []
        )

    @property
    def testable(self) -> bool:
        return self.replicated and not self.confounded and len(self.matrix) > self.matrix.shape[1]


def _groups(values: np.ndarray) -> np.ndarray:
    codes = pd.factorize(values)[0]
    return np.eye(codes.max() + 1)[codes]


def _independent(parts: list[np.ndarray]) -> np.ndarray:
    """An intercept, and each column that those before it do not add up to."""
    kept = np.ones((len(parts[0]), 1))
    basis = kept / np.sqrt(len(kept))
    for column in np.hstack(parts).astype(float).T:
        if (size := np.linalg.norm(rest := column - basis @ (basis.T @ column))) > 1e-6:
            kept, basis = np.c_[kept, column], np.c_[basis, rest / size]
    return kept
