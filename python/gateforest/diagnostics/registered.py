"""Antibody densities by batch, before and after registration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..classify.registration import Registration
from ..data import PROTEIN
from ..data.normalised import evenly
from ..errors import GateforestError
from ..hierarchy import Marker, marker_terms
from ..names.antibodies import is_control
from ..tables import table
from .values import curve, grid_for, in_natural_order, spread

MOST_CELLS = 5000
BY_DEFAULT = 12
Features = str | Sequence[str] | None


def registration_densities(registration: Registration, features: Features = None) -> pd.DataFrame:
    """`stage` is "before" or "after". Each curve's highest point is 1.

    `features` are antibodies, or "all". By default they are the gates', else those that most need a look.
    """
    data, columns = registration.data, _columns(registration, features)
    blocks = [before_registration(registration, batch, columns) for batch in range(len(data.cells.batches))]
    names, curves = [], [np.empty((2, 0))]
    for i, column in enumerate(columns.tolist()):
        before = {batch: block[i] for batch, block in enumerate(blocks) if len(block[i])}
        after = {batch: registration.warp(batch, column)(values) for batch, values in before.items()}
        for stage, samples, marks in (("before", before, []), ("after", after, [0.0, 4.0])):
            edges = grid_for(list(samples.values()), np.array(marks))
            for batch, sample in samples.items():
                names.append((_name(registration, column), data.cells.batches.names[batch], stage))
                curves.append(np.array(curve(sample, edges)))
    found = table("feature batch stage", names)
    found = found.loc[found.index.repeat(curves[-1].shape[1])].reset_index(drop=True)
    x, density = np.hstack(curves)
    return found.assign(x=x, density=density)


def before_registration(registration: Registration, batch: int, columns: np.ndarray) -> list[np.ndarray]:
    """For each antibody, the measured values of an even sample of the batch, with counts spread."""
    data = registration.data
    rows = evenly(np.flatnonzero(data.present(PROTEIN) & (data.batch == batch)), MOST_CELLS)
    samples = [values[~np.isnan(values)] for values in data.read(PROTEIN, rows, columns).T]
    return list(map(spread, samples, columns.tolist(), strict=True)) if registration.counts else samples


def registration_landmarks(registration: Registration, features: Features = None) -> pd.DataFrame:
    """`seen` is false for a landmark that was inferred, because the batch has no such peak."""
    data, rows = registration.data, []
    for column in _columns(registration, features).tolist():
        for batch in np.flatnonzero(data.measured(PROTEIN)[:, column]).tolist():
            names = _name(registration, column), data.cells.batches.names[batch]
            for landmark in ("negative", "positive"):
                x = getattr(registration, landmark)[batch, column]
                seen = not np.isnan(getattr(registration.peaks, landmark)[batch, column])
                rows.append((*names, "before", landmark, x, seen))
                rows.append((*names, "after", landmark, float(registration.warp(batch, column)(x)), seen))
    return table("feature batch stage landmark x:f seen:b", rows)


def _name(registration: Registration, column: int) -> str:
    name = registration.features[column]
    repeat = registration.features[:column].count(name)
    return f"{name} ({repeat + 1})" if repeat else name


def _columns(registration: Registration, features: Features) -> np.ndarray:
    known = registration.features
    if isinstance(features, str):
        features = in_natural_order(known) if features == "all" else [features]
    if features is None:
        subsets = registration.hierarchy.subsets if registration.hierarchy else []
        channels = [registration.channels[t.marker] for s in subsets for t in marker_terms(s.gate)]
        features = [known[i] for c in channels if c.modality == PROTEIN for i in c.columns if i >= 0]
        others = dict.fromkeys([*registration.review["feature"], *sorted(known, key=is_control)])
        features = features or list(others)[:BY_DEFAULT]
    columns: list[int] = []
    for name in dict.fromkeys(features):
        marker = Marker(name, PROTEIN)
        found = [i for i, feature in enumerate(known) if feature == name]
        if not (found := found or [i for i in registration.channels[marker].columns if i >= 0]):
            raise GateforestError(registration.channels.missing(marker))
        columns += found
    return np.array(list(dict.fromkeys(columns)), dtype=np.intp)
