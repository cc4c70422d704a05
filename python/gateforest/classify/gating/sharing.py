"""One meaning of positive for each marker in each batch.

The highest splits that name a marker set its thresholds, and every split and state below takes them over.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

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
                offers[key].append(
                    (cut, (gates.sizes[key[1]] + 1) * (1e-6 if cut.shape in (FLAT, HIGH) else 1))
                )
    found = dict(shared)
    for key, offered in offers.items():
        cuts, weights = zip(*offered, strict=True)
        cut = cuts[np.argmax(weights)]
        if len(cuts) > 1:
            levels = np.ma.masked_invalid([[getattr(cut, level) for level in LEVELS] for cut in cuts])
            mean = np.ma.filled(np.ma.average(levels, axis=0, weights=weights), np.nan)
            cut = replace(cut, **dict(zip(LEVELS, mean.tolist(), strict=True)))
        found[key] = found.get(key, cut).with_bright(cut.bright)
    return found
