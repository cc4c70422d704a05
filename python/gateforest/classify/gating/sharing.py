"""One meaning of positive for each marker in each batch.

The highest splits that name a marker set its thresholds, and every split and state below takes them over.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from .split import SplitGates
from .thresholds import FLAT, HAND_SET, HIGH, LEVELS, Cuts


def with_those_of(shared: Cuts, splits: Iterable[SplitGates]) -> Cuts:
    """Adds the cuts of the markers that these splits, all of one depth, are the first to name."""
    offers = defaultdict(list)
    for gates in sorted(splits, key=lambda gates: gates.split.name):
        for key, cut in gates.cuts.items():
            if cut.source != HAND_SET:
                # A split whose cells all lie on one side has only inferred the threshold.
                offers[key].append((cut, (gates.sizes[key[1]] + 1) * (1e-6 if cut.shape in (FLAT, HIGH) else 1)))
    found = dict(shared)
    for key, offered in offers.items():
        levels = np.ma.masked_invalid([[getattr(cut, level) for level in LEVELS] for cut, _ in offered])
        mean = np.ma.average(levels, axis=0, weights=[weight for _, weight in offered]).filled(np.nan)
        cut = max(offered, key=lambda offer: offer[1])[0]
        cut = cut.mapped(lambda _: mean) if offered[1:] else cut  # noqa: B023
        found[key] = found.get(key, cut).with_bright(cut.bright)
    return found
