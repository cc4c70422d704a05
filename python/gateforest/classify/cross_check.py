"""A check that can fail.

A forest that sees a gate's markers always finds the gate again. So each marker's positive cells are
predicted without any of them, which works only if the marker shows something real.
"""

from dataclasses import dataclass, field

import numpy as np

from ..hierarchy import Gate, Marker, Sign, marker_terms
from .examples import Examples, Role
from .features import FeatureReader
from .forest import Projection
from .scoring import auroc
from .split_model import columns_of

CHECK_PASSES = 0.7
MOST_CELLS, FEWEST_CELLS = 2000, 10
FEATURES_TO_FAIL = 10
"""A smaller panel may well hold nothing that echoes a good marker."""


@dataclass(frozen=True)
class CrossCheck:
    by_marker: dict[Marker, float] = field(default_factory=dict)
    """The AUROC on held-out cells."""
    weakest: str = ""
    verdict: str = "none"

    @property
    def failed(self) -> tuple[Marker, ...]:
        return tuple(
            m for m, own in self.by_marker.items() if own < CHECK_PASSES and self.verdict == "failed"
        )

    def lowest(self, gate: Gate | None = None) -> float:
        """Among a gate's markers, or among all."""
        markers = self.by_marker if gate is None else [term.marker for term in marker_terms(gate)]
        return min((self.by_marker[marker] for marker in markers if marker in self.by_marker), default=np.nan)


def check_split(reader: FeatureReader, examples: Examples) -> CrossCheck:
    """It also fails if a subset has no cells because a marker of its gate has no positives."""
    if (gates := reader.gates) is None:
        return CrossCheck()
    wanted = {t.marker: t for t in gates.terms if isinstance(t, Sign) and t.sign != "-"}
    others = FeatureReader(
        reader.run, gates, [feature for feature in reader.features if feature.marker is None]
    )
    held = np.isin(examples.roles, [Role.CALIBRATION, Role.EVALUATION])
    parts = [_random_rows(examples, mask) for mask in (~held & (examples.roles != Role.EXTERNAL), held)]
    values = [others.read(rows) for rows in parts]
    every = [
        np.column_stack([gates.truth(term, rows) for term in wanted.values()] or [rows]) for rows in parts
    ]
    predicted = [
        _predicted(values, every[0], columns_of(others.features, name))
        for name in {feature.modality for feature in others.features if wanted and len(parts[0])}
    ]
    scores, blank = {}, []
    for i, (marker, term) in enumerate(wanted.items()):
        truths = [own[:, i] for own in every]
        if (
            min((truth == side).sum() for truth in truths for side in (0, 1)) >= FEWEST_CELLS
            and others.features
        ):
            judged = (truths[1] == 0) | (truths[1] == 1)
            scores[marker] = max(auroc(truths[1][judged] == 1, own[judged, i]) for own in predicted)
        elif (truths[0] == 1).sum() < FEWEST_CELLS <= (truths[0] == 0).sum():
            thin = (gate for gate, is_thin in zip(gates.gates, examples.thin, strict=True) if is_thin)
            blank += [marker] if any(term in marker_terms(gate) for gate in thin) else []
    if blank:
        return CrossCheck(scores, str(blank[0]), "failed")
    if not scores:
        return CrossCheck()
    weakest = min(scores, key=scores.__getitem__)
    if scores[weakest] >= CHECK_PASSES:
        return CrossCheck(scores, str(weakest), "passed")
    return CrossCheck(scores, str(weakest), "failed" if len(others.features) >= FEATURES_TO_FAIL else "none")


def _random_rows(examples: Examples, mask: np.ndarray) -> np.ndarray:
    at = np.flatnonzero(mask)
    return examples.rows[np.sort(at[np.argsort(examples.draws[at])[:MOST_CELLS]])]


def _predicted(values: list[np.ndarray], truths: np.ndarray, columns: list[int]) -> np.ndarray:
    """Learns every marker from the first cells at once, and scores the second. Unmeasured is as average."""
    usual = np.nansum(truths, axis=0) / np.maximum((~np.isnan(truths)).sum(axis=0), 1)
    projection = Projection.fit(values[0][:, columns], np.where(np.isnan(truths), usual, truths))
    return np.nan_to_num(projection(values[1], columns))
