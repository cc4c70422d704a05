"""One meaning of positive for each marker in each batch.

The highest splits that name a marker set its thresholds, and every split and state below takes them over.
A threshold that was only inferred or borrowed gives way to the first that is measured.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .split import SplitGates
from .thresholds import HAND_SET, LEVELS, Cuts


def with_those_of(shared: Cuts, splits: Iterable[SplitGates]) -> Cuts:
    """Adds the cuts of the markers that these splits, all of one depth, are the first to name."""
    offers = defaultdict(list)
    for gates in sorted(splits, key=lambda gates: gates.split.name):
        for key, cut in gates.cuts.items():
            if cut.source != HAND_SET:
                offers[key].append((cut, (gates.sizes[key[1]] + 1) * (1 if cut.is_measured else 1e-6)))
    found = dict(shared)
    for key, offered in offers.items():
        cuts, weights = zip(*offered, strict=True)
        cut = cuts[np.argmax(weights)]
        if len(cuts) > 1:
            levels = np.ma.masked_invalid([[getattr(cut, level) for level in LEVELS] for cut in cuts])
            mean = np.ma.filled(np.ma.average(levels, axis=0, weights=weights), np.nan)
            cut = replace(cut, **dict(zip(LEVELS, mean.tolist(), strict=True)))
        is_first = key not in found or (cut.is_measured and not found[key].is_measured)
        found[key] = cut if is_first else found[key].with_bright(cut.bright)
    return found
