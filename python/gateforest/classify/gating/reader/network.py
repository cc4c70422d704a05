"""One round of the network. It works like a step of EM, in which the update is learnt.

From the last round's beliefs it measures where each subset and each marker's negative and positive cells lie.
It then scores every term of every gate with the same weights, and joins the scores as the gates say.

`xp` is NumPy in use and JAX in training. Arrays are features by markers, terms or subsets by cells. In
training they are padded with markers, terms, subsets and cells that have no say.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .circuit import Circuit
from .description import CELL_FEATURES, MARKER_FEATURES, Description

Array = Any
Weights = Mapping[str, Array]

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
ROUNDS, ROUNDS_ALONE = 5, 2
"""A batch is read alone at first. From then on it knows the other batches' levels."""
WIDTH, SCORES = 24, 12
LAYERS = {
    "cell": (CELL_FEATURES, 40),
    "marker": (MARKER_FEATURES, 40),
    "described": (40, WIDTH),
    "cell_levels": (6, WIDTH),
    "marker_levels": (12, WIDTH),
    "positive": (WIDTH, WIDTH),
    "negative": (WIDTH, WIDTH),
    "cell_term": (6, WIDTH),
    "term": (22, WIDTH),
    "term_scores": (WIDTH, SCORES),
    "subset": (26, 32),
    "subset_state": (32, SCORES),
    "population": (2 * SCORES + 7, 32),
    "rivalry": (2 * SCORES, 32),
    "subset_score": (32, 1),
    "stray": (SCORES + 8, 16),
    "stray_population": (2 * SCORES + 7, 16),
    "stray_score": (16, 1),
    "state": (WIDTH + SCORES // 2 + 2, 16),
    "state_score": (16, 1),
}
"""Each layer's inputs and outputs. Its array is outputs by inputs, with a last column for the bias.

The numbers of inputs count the features that the functions at the end of this file give.
"""


class Beliefs(NamedTuple):
    subsets: Array
    """Subsets by cells, with a last row for strays. It is all zero before the first round."""
    positive: Array
    """Markers by cells: the probability of being positive."""

    @classmethod
    def none(cls, subsets: int, markers: int, cells: int) -> Beliefs:
        return cls(np.zeros((subsets + 1, cells), np.float32), np.zeros((markers, cells), np.float32))


@cache
def shipped_networks() -> list[Weights]:
    """Independently trained networks make different mistakes on real cells, so their mean is used."""
    with np.load(WEIGHTS_FILE) as file:
        return [dict(zip(file, layers, strict=True)) for layers in zip(*file.values(), strict=True)]


class Statistics(NamedTuple):
    """What the last round's beliefs show. Each pair is for every cell, and for all cells together."""

    markers: tuple[Array, Array]
    terms: tuple[Array, Array]
    classes: tuple[Array, Array]
    members: Array
    """Classes by cells: each cell's share of the class's clearest cells."""
    started: Array
    """0 in the first round, and then 1."""


def encoded(xp: Any, networks: Sequence[Weights], cells: Description) -> list[Array]:
    """The part of each network's work that is the same in every round."""
    hidden = (
        _layer(xp, weights["cell"], cells.of_cells) + _layer(xp, weights["marker"], cells.of_markers)
        for weights in networks
    )
    return [_layer(xp, w["described"], xp.maximum(h, 0)) for w, h in zip(networks, hidden, strict=True)]


def next_beliefs(
    xp: Any,
    networks: Sequence[Weights],
    encodings: Sequence[Array],
    cells: Description,
    gates: Circuit,
    elsewhere: Array,
    last: Beliefs,
) -> Beliefs:
    """`elsewhere` has five rows by markers: the other batches' negative and positive level, how surely they
    show both, how much they disagree, and their share of positive cells, which is 0 if it is not known."""
    # Squared probabilities let the clearest cells speak for a subset, however unlikely it is.
    members = _shares(xp, last.subsets**2 * cells.weights + 1e-12 * cells.weights, 1)
    statistics = Statistics(
        _marker_statistics(xp, cells, elsewhere, last.positive),
        _term_statistics(xp, cells, gates, last.subsets),
        _class_statistics(xp, cells, last.subsets, members),
        members,
        xp.max(xp.sum(last.subsets, axis=0)),
    )
    answers = [
        _answer(xp, weights, encoding, cells, gates, statistics)
        for weights, encoding in zip(networks, encodings, strict=True)
    ]
    return Beliefs(*(sum(tables) / len(answers) for tables in zip(*answers, strict=True)))


def _answer(
    xp: Any, weights: Weights, encoding: Array, cells: Description, gates: Circuit, statistics: Statistics
) -> Beliefs:
    def layer(name: str, *inputs: Array) -> Array:
        return _layer(xp, weights[name], xp.concatenate(inputs) if inputs[1:] else inputs[0])

    def relu(values: Array) -> Array:
        return xp.maximum(values, 0)

    (cell_levels, marker_levels), (cell_terms, of_terms) = statistics.markers, statistics.terms
    (cell_classes, of_classes), members, started = statistics.classes, statistics.members, statistics.started

    # Terms by cells: how well each cell fits each term.
    levels = layer("cell_levels", cell_levels * started) + layer("marker_levels", marker_levels * started)
    markers = relu(encoding + levels)
    is_positive = gates.positive[:, None]
    terms = (gates.marker * is_positive) @ layer("positive", markers)
    terms += (gates.marker * (1 - is_positive)) @ layer("negative", markers)
    terms += layer("cell_term", cell_terms * started) + layer("term", of_terms * started, _roles(xp, gates))
    scores = layer("term_scores", relu(terms))
    strict, loose = scores[: SCORES // 2], scores[SCORES // 2 :]

    # Subsets by cells. The strict scores are joined by the gate's logic, and the loose ones are averaged.
    # "Or" sums the odds, and "and" sums their inverses. The layers take turns, so each inverts its sum.
    odds = xp.exp(xp.clip(strict, -10, 10))
    for matrix in gates.layers:
        odds = 1 / (matrix @ odds + 1e-7)
    sides = (gates.subset * gates.needed * side for side in (gates.positive, 1 - gates.positive))
    averages = [_shares(xp, side, 1) @ loose for side in sides]
    exists = xp.max(gates.subset, axis=1)[:, None]
    hidden = layer("subset", xp.log(odds), *averages, cell_classes[:, :-1] * started)
    fit = layer("subset_state", relu(hidden))

    # Each subset is weighed against its siblings, for the cell and for the subset's typical members.
    strengths = xp.exp(xp.clip(fit, -12, 12)) * exists
    rivals = xp.log((1 - xp.eye(len(exists), dtype=fit.dtype)) @ strengths + 1e-3)
    best = xp.log(xp.sum(strengths, axis=1, keepdims=True))
    everyone = _shares(xp, cells.weights, 0)

    def typical(values: Array, of: Array) -> Array:
        return xp.sum(values * of, axis=2) * started

    population = typical(fit, members[:-1]), typical(rivals, members[:-1]), of_classes[:, :-1] * started
    hidden = layer("rivalry", fit, rivals) + layer("population", *population)
    subsets = layer("subset_score", relu(hidden))[0] + fit[0]
    population = typical(best, members[-1:]), best @ everyone, of_classes[:, -1:] * started
    hidden = layer("stray", best, cell_classes[:, -1:] * started) + layer("stray_population", *population)
    logits = xp.concatenate([subsets - 1e4 * (1 - exists), layer("stray_score", relu(hidden))[0]])
    probabilities = xp.exp(_log_softmax(xp, logits))

    # Markers by cells: who is positive, from the marker itself and from what the cell's subset implies.
    signs = 2 * gates.positive - 1
    required_signs = ((gates.subset * gates.needed * side) @ gates.marker for side in (signs > 0, signs < 0))
    implied = xp.stack([required.T @ probabilities[:-1] for required in required_signs]) * 2
    hidden = layer("state", markers, _shares(xp, gates.marker.T, 1) * signs @ loose, implied)
    return Beliefs(probabilities, 0.5 + 0.5 * xp.tanh(layer("state_score", relu(hidden))[0]))


def _layer(xp: Any, weights: Array, inputs: Array) -> Array:
    """A linear layer along the first axis. Inputs without an axis for the cells get one of length 1."""
    outputs = weights[:, :-1] @ xp.reshape(inputs, (len(inputs), -1)) + weights[:, -1:]
    return xp.reshape(outputs, (len(weights), inputs.shape[1], -1))


def _shares(xp: Any, values: Array, axis: int) -> Array:
    return values / (xp.sum(values, axis=axis, keepdims=True) + 1e-20)


def _log_softmax(xp: Any, logits: Array) -> Array:
    logits = logits - xp.max(logits, axis=0)
    return logits - xp.log(xp.sum(xp.exp(logits), axis=0))


def _moments(xp: Any, values: Array, weights: Array) -> tuple[Array, Array]:
    """Each row's weighted mean and standard deviation."""
    weights = _shares(xp, weights, 1)
    mean = xp.sum(weights * values, axis=1, keepdims=True)
    return mean, xp.sqrt(xp.sum(weights * (values - mean) ** 2, axis=1, keepdims=True) + 0.01)


def _contrast(xp: Any, values: Array, scales: Array, one: Array, other: Array) -> tuple[list, list]:
    """Where each cell lies between two weighted groups of cells, and how far apart the groups are."""
    low, span, floor, contrast = scales[..., None]
    (mean, spread), (rival, rival_spread) = (_moments(xp, values, group) for group in (one, other))
    gap, middle = mean - rival, (mean + rival) / 2
    rulers = (mean, 3 * spread), (rival, 3 * rival_spread), (middle, xp.abs(gap) + 0.2)
    of_cells = [xp.tanh((values - origin) / unit) for origin, unit in rulers]
    of_groups = [
        gap / contrast * 2,
        xp.tanh(gap / (spread + rival_spread) / 3) * 2,
        (mean - low) / span * 2 - 1,
    ]
    of_groups += [(level - floor) / contrast * 2 - 0.5 for level in (mean, rival)]
    return of_cells, [*of_groups, xp.log(spread / rival_spread)]


def _marker_statistics(xp: Any, cells: Description, elsewhere: Array, positive: Array) -> tuple[Array, Array]:
    """Each marker's positive cells against its negative ones, here and in the other batches."""
    sides = [side**2 * cells.weights + 1e-9 * cells.weights for side in (positive, 1 - positive)]
    of_cells, of_markers = _contrast(xp, cells.values, cells.scales, *sides)
    low, high, known, disagreement, usual_share = elsewhere[..., None]
    gap, everyone = xp.maximum(high - low, 0.2), _shares(xp, cells.weights, 0)
    # A batch that is stained more weakly differs from the others in all its markers alike.
    residuals = (cells.values - low - positive * gap) @ everyone
    shift = xp.sum(residuals * known[:, 0]) / (xp.sum(known) + 0.5)
    offset = cells.values - low - gap / 2
    of_cells += [known * xp.tanh(distance / gap) * 2 for distance in (offset, offset - shift)]
    of_cells.append(positive * 2 - 1)
    own_gap = of_markers[0] * cells.scales[3][:, None] / 2
    here, usual = (
        xp.log((p + 2e-3) / (1.002 - p)) / 3 for p in ((positive @ everyone)[:, None], usual_share)
    )
    of_markers = [*of_markers[:2], *of_markers[3:5], here]
    of_markers += [known * (usual_share > 0) * share for share in (1, usual, 2 * (here - usual))]
    of_markers += [known * feature for feature in (1, disagreement, own_gap / gap - 1, xp.abs(shift) / gap)]
    return xp.stack(of_cells), xp.clip(xp.stack(of_markers)[..., 0], -3, 3)


def _opponents(xp: Any, gates: Circuit) -> tuple[Array, Array]:
    """Terms by subsets: the gates that want the term's marker the other way, and those that agree."""
    same_marker, signs = gates.marker @ gates.marker.T, 2 * gates.positive - 1
    opposed, agreed = (same_marker * (signs[:, None] * signs == way) @ gates.subset.T for way in (-1, 1))
    return xp.minimum(opposed, 1), xp.minimum(agreed, 1)


def _roles(xp: Any, gates: Circuit) -> Array:
    """Features by terms: the term's sign, how the sibling gates use its marker, and its gate's length."""
    (opposed, agreed), sign = _opponents(xp, gates), 2 * gates.positive - 1
    subsets, contested = xp.sum(xp.max(gates.subset, axis=1)), xp.max(opposed, axis=1)
    sides = (gates.needed * side for side in (gates.positive, 1 - gates.positive))
    roles = [sign, contested, contested * sign, gates.needed, gates.needed * sign, 0 * sign + subsets / 4 - 1]
    roles += [xp.sum(gate, axis=1) / subsets for gate in (opposed, agreed)]
    return xp.stack([*roles, *(xp.log1p(gates.subset @ side @ gates.subset) for side in sides)])


def _term_statistics(xp: Any, cells: Description, gates: Circuit, subsets: Array) -> tuple[Array, Array]:
    """Each term's subset against those that want the opposite, or else against all other cells."""
    opposed, weights = _opponents(xp, gates)[0], _shares(xp, subsets**2, 0) * cells.weights
    weights = weights + 1e-9 * cells.weights
    members = gates.subset.T @ weights[:-1]
    rivals = opposed @ weights[:-1] + 0.05 * ((1 - gates.subset.T) @ weights[:-1] + weights[-1])
    scales = cells.scales @ gates.marker.T + 1e-3
    parts = _contrast(xp, gates.marker @ cells.values, scales, members, rivals)
    of_cells, of_terms = xp.stack(parts[0]), xp.clip(xp.stack(parts[1])[..., 0], -3, 3)
    by_sign = gates.positive, 1 - gates.positive
    return (
        xp.concatenate([of_cells * side[:, None] for side in by_sign]),
        xp.concatenate([of_terms * side for side in by_sign]),
    )


def _class_statistics(xp: Any, cells: Description, subsets: Array, members: Array) -> tuple[Array, Array]:
    """Three classifiers fitted to the last beliefs, and each class's size and distance from the others.

    One is a linear discriminant on all features. The others give each class a t distribution, of each marker
    alone and of all markers together.
    """
    everyone, sizes = _shares(xp, cells.weights, 0), subsets @ cells.weights
    mean, spread = _moments(xp, cells.values, everyone[None])
    values, share = (cells.values - mean) / spread, _shares(xp, sizes, 0)[:, None]
    points, prior = xp.concatenate([values, cells.components]), xp.log(share + 1e-5)
    averages = _shares(xp, subsets * everyone, 1) @ points.T
    within = (points * everyone) @ points.T - (averages * share).T @ averages
    whitening = xp.linalg.inv(xp.linalg.cholesky(within + 0.04 * xp.eye(len(points), dtype=points.dtype)))
    points = whitening @ points
    centres = members @ points.T
    lengths = xp.sum(centres**2, axis=1, keepdims=True)
    distances = xp.maximum(xp.sum(points**2, axis=0) - 2 * centres @ points + lengths, 0)
    is_absent = 30 / (1 + sizes**2)
    linear = _log_softmax(xp, prior - is_absent[:, None] / 3 - distances / 2)

    offsets, trusted = values - (members @ values.T)[..., None], (sizes / (sizes + 20))[:, None, None]
    scatter, identity = (
        (offsets * members[:, None]) @ xp.swapaxes(offsets, 1, 2),
        xp.eye(len(values), dtype=values.dtype),
    )
    scatter = trusted * scatter + (1 - trusted) * xp.sum(scatter * share[..., None], axis=0) + 0.01 * identity
    variances, root = xp.sum(scatter * identity, axis=2, keepdims=True), xp.linalg.cholesky(scatter)
    diagonal = -xp.sum(3 * xp.log1p(offsets**2 / (4 * variances)) + xp.log(variances) / 2, axis=1)
    mahalanobis = xp.sum((xp.linalg.inv(root) @ offsets) ** 2, axis=1)
    volume = xp.sum(xp.log(xp.sum(root * identity, axis=2)), axis=1, keepdims=True)
    markers = xp.sum(xp.max(xp.abs(cells.of_markers), axis=0) > 0, dtype=values.dtype)
    full = -(3 + markers / 2) * xp.log1p(mahalanobis / 5) - volume
    fits = [linear, *(_log_softmax(xp, prior + likelihood) for likelihood in (diagonal, full))]

    of_cells = [xp.tanh(fit / 5) * 2 + 1 for fit in fits] + [xp.exp(linear), xp.exp(fits[2]), subsets]
    of_cells += [
        xp.log((distance + 1) / (xp.sum(distance * members, axis=1, keepdims=True) + 1))
        for distance in (distances, mahalanobis)
    ]
    between = xp.sqrt(xp.maximum(lengths + lengths.T - 2 * centres @ centres.T, 0) + 0.1)
    nearest = xp.min(between + 30 * xp.eye(len(sizes), dtype=between.dtype) + is_absent, axis=1)
    of_classes = [prior[:, 0] / 3 + 1, xp.log1p(xp.minimum(sizes, 300)) / 2 - 1.5, xp.log(nearest / 4)]
    of_classes += [xp.sum(chance * members, axis=1) * 2 - 1 for chance in of_cells[3:6]]
    of_classes += [(volume - xp.sum(volume * share))[:, 0] * 3 / markers]
    return xp.stack(of_cells), xp.stack(of_classes)
