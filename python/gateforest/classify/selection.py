"""Which features a split's forest gets: its gates' markers, and the best of the rest."""

import numpy as np

from ..data import PROTEIN
from ..data.channels import kind_of
from ..data.modality import block_moments
from ..errors import GateforestError, listing
from ..hierarchy import Marker, SplitOptions
from ..names.matching import match_feature, unwanted
from .examples import ranks
from .features import Feature
from .forest.screening import screen
from .gating import SplitGates
from .run import Run

CELLS_A_CLASS = 600


def allowed_features(run: Run, options: SplitOptions) -> dict[str, np.ndarray]:
    """For each modality that the options let a forest learn from, a mask of its features."""
    have = run.data.cells.modalities
    names = [_modality(run, name) for name in options.modalities or have]
    if unknown := [name for name in names if name not in have]:
        raise GateforestError(
            f"The option 'modalities' names {listing(unknown)}, but the data has {listing(have)}."
        )
    allowed = {
        name: np.full(len(have[name].features), options.features is None) for name in sorted(set(names))
    }
    for feature in options.features or ():
        prefix, _, rest = feature.partition(":")
        within, name = (
            ([_modality(run, prefix)], rest) if _modality(run, prefix) in have else (allowed, feature)
        )
        found = {
            m: match_feature(name, have[m].features, kind=kind_of(m)).positions
            for m in within
            if m in allowed
        }
        if not any(found.values()):
            why = (
                run.channels.missing(Marker(name, next(iter(found))))
                if found
                else "Its modality is left out."
            )
            raise GateforestError(f"The option 'features' names '{feature}'. {why}")
        for modality, positions in found.items():
            allowed[modality][list(positions)] = True
    return allowed


def select_features(
    run: Run,
    gates: SplitGates | None,
    options: SplitOptions,
    rows: np.ndarray,
    labels: np.ndarray,
    draws: np.ndarray,
) -> list[Feature]:
    """`rows` are the training cells, and `labels` their classes."""
    allowed = allowed_features(run, options)
    features = []
    for channel in dict.fromkeys(map(gates.channel, sorted(gates.terms, key=str))) if gates else ():
        columns = [column for column in channel.columns if column >= 0]
        usable = channel.modality in allowed and channel not in run.markers.dead
        if usable and allowed[channel.modality][columns].any():
            name = run.channels.features(channel.modality)[columns[0]]
            features.append((Feature(channel.modality, name, marker=channel.marker.name), columns))
    for feature, columns in features:
        allowed[feature.modality][columns] = False
    sample = np.flatnonzero(ranks(labels, draws) < CELLS_A_CLASS)
    chosen = [feature for feature, _ in features]
    for modality, mask in allowed.items():
        names = run.channels.features(modality)
        if modality == PROTEIN or options.features is None:
            mask &= ~unwanted(modality, tuple(names))
        most = options.antibodies if modality == PROTEIN else options.genes
        if mask.any() and most:
            columns = _screen(
                run, modality, np.flatnonzero(mask), rows[sample], labels[sample], most
            ).tolist()
            places = run.data.cells.modalities[modality].places
            chosen += [Feature(modality, names[i], places[names[i]].index(i)) for i in columns]
    return chosen


def _modality(run: Run, name: str) -> str:
    return run.channels.modality(Marker("", PROTEIN if name.casefold() == "adt" else name))


def _screen(
    run: Run, modality: str, columns: np.ndarray, rows: np.ndarray, labels: np.ndarray, most: int
) -> np.ndarray:
    classes = np.eye(labels.max() + 1)[labels]
    if modality == PROTEIN:
        values = run.data.read(PROTEIN, rows, columns)
        if run.registration:
            values = run.registration.registered(values, rows, columns)
        return columns[screen(block_moments(values, labels), classes.T @ ~np.isnan(values), most)]
    source = run.data.cells.modalities[modality]
    panels = np.eye(len(source.panels))[source.panel[rows]] * run.data.present(modality)[rows, None]
    measured = classes.T @ panels @ source.panels * np.isin(np.arange(len(source.features)), columns)
    return screen(run.data.moments(modality, rows, labels), measured, most)
