"""Simulated splits whose answer is known. No real cell goes into the network.

When the reader fails on some kind of data, make this produce that kind, and train again.
"""

from typing import NamedTuple

import numpy as np
from gateforest.classify.gating.reader.circuit import Circuit, circuit_of
from gateforest.classify.gating.reader.description import Description, Measured, bands, describe
from gateforest.classify.gating.reader.panel import NO_PANEL, Panel, count_noise, principal_components
from gateforest.hierarchy import And, Marker, Or, Sign

from . import measuring
from .cell_types import CellTypes, cell_types, passes, with_blank_type, with_dim_cells
from .measuring import Droplets, log_uniform

SHARES_OF_INSTRUMENTS = {
    "counts": 0.41,
    "faint": 0.11,
    "normalised": 0.06,
    "flow": 0.15,
    "mass": 0.04,
    "image": 0.08,
    "genes": 0.11,
    "genes in tissue": 0.04,
}
COUNTED = ("counts", "faint")
OUTSIDE_CELLS, CELLS_ELSEWHERE = 200, 10


class Split(NamedTuple):
    cells: Description
    gates: Circuit
    elsewhere: np.ndarray
    """The other batches' levels, as the network takes them."""
    subset: np.ndarray
    """Each cell's true subset. One past the last stands for strays."""
    positive: np.ndarray
    """Markers by cells: the true states."""


def simulated_split(rng: np.random.Generator, hard_case: str | None = None) -> Split:
    """A `hard_case` is a kind of split that seldom comes up by chance.

    In a "blank" one, the parent's cells have none of the markers that its gates name. With "traces", lineages
    have a raised background, and those that are truly positive are often absent.
    """
    foreign = rng.random() < 0.1
    types = cell_types(rng, foreign=foreign)
    instrument = rng.choice(list(SHARES_OF_INSTRUMENTS), p=list(SHARES_OF_INSTRUMENTS.values()))
    if not instrument.startswith("genes") and rng.random() < 0.06:
        types = with_dim_cells(rng, types)
    types = with_blank_type(types) if hard_case == "blank" else types
    types.has_traces = hard_case == "traces" and not types.is_fine
    named = sorted({marker for gate in types.gates for clause in gate for marker, _ in clause})
    # A marker may need thresholds although no usable gate names it.
    if types.bright is not None or rng.random() < 0.15:
        named = list(range(types.states.shape[1]))
    is_sorted = rng.random() < (0.22 if types.is_fine else 0.15)
    is_whole_batch = rng.random() < (0.8 if is_sorted or not types.is_fine else 0.05)
    parent_share = rng.uniform(0.8, 1.4) if is_whole_batch else rng.uniform(0.3 if is_sorted else 0.02, 0.8)
    parent_share = min(parent_share, 1)

    # The batch also holds types that are outside the parent.
    outside = rng.random((3, types.states.shape[1])) < 0.25
    states, family = (
        np.vstack([types.states, outside])[:, named],
        np.r_[types.family, types.family.max() + np.arange(1, 4)],
    )
    # One array holds the parent's `count` cells, then cells outside it, then a few of each type that stand
    # for other batches. `batch` lists the rows that stand for the whole batch.
    kinds, usual_shares = _parents_cells(rng, types, is_sorted, 2 if foreign else 0.4)
    if hard_case == "blank":
        kinds[:] = len(types.states) - 1
    count, each_type = len(kinds), np.flatnonzero(~types.is_extreme).repeat(CELLS_ELSEWHERE)
    kinds = np.r_[kinds, len(types.states) + rng.integers(3, size=OUTSIDE_CELLS), each_type]
    cells = _droplets(rng, types, kinds, count, instrument, is_sorted)
    outsiders = count + rng.integers(OUTSIDE_CELLS, size=int(min(count, 600) * (1 - parent_share)))
    batch = np.r_[
        np.arange(count)[: count if parent_share == 1 else 1 + int(min(count, 600) * parent_share)], outsiders
    ]

    measured, stickiness, others = _measured(
        rng, types, np.array(named), states, family, cells, batch, count, instrument
    )
    in_parent = measured._replace(values=measured.values[:, :count], noise=measured.noise[:, :count])
    description = describe(in_parent, stickiness[:, :count], others, parent_share)

    is_cytometry = instrument in ("flow", "mass")
    positive, subset = _truth(types, cells, count, by_background=is_cytometry)
    if is_sorted:  # cells that were sorted as one subset keep its name, however close they come to a sibling
        subset = np.where(cells.transition[:count] > 0, types.subset[kinds[:count]], subset)
    elif not (types.is_fine and is_cytometry):
        # No cell takes an absent sibling's name. Only in cytometry's quadrants does crossing a line suffice.
        own = types.subset[kinds[:count]]
        subset = np.where(np.isin(subset, [*own, len(types.gates)]), subset, own)
    positive = positive[:, named]
    of_each_type = (measured.values - stickiness)[:, -len(each_type) :]
    elsewhere = _other_batches(rng, of_each_type, states[each_type].T, usual_shares[each_type])
    if instrument == "faint" and rng.random() < 0.7:  # the other batches are stained well
        elsewhere[1] = elsewhere[0] + rng.uniform(2, 4.5, len(named))
        elsewhere[:2] += rng.uniform(-0.5, 2) + rng.normal(0, 0.6, len(named))
    # With many strays, a faint signal may be the background of yet another, so a marker needs more contrast.
    unexplained = min(2 * np.mean(subset == len(types.gates)), 1)
    least_contrast = 0.15 if types.is_fine else np.maximum(0.3, 0.4 * unexplained**2 * measured.panel[2])
    is_seen = _is_seen(measured, states[kinds].T, batch, elsewhere[2] > 0, least_contrast)
    for marker in np.flatnonzero(rng.random(len(named)) < rng.choice([0, 0.3, 1], p=[0.9, 0.07, 0.03])):
        truth = _set_by_hand(rng, description.values[marker], positive[:, marker])
        description, elsewhere[:, marker], is_seen[marker] = description.with_given(marker, truth), 0, True
    subset[np.isin(subset, _without_evidence(types, np.array(named)[is_seen]))] = len(types.gates)

    def sign(marker: int, wanted: bool) -> Sign:
        return Sign(Marker(str(named.index(marker))), "+" if wanted else "-")

    gates = [And(tuple(Or(tuple(sign(*term) for term in clause)) for clause in gate)) for gate in types.gates]
    circuit = circuit_of(gates, lambda term: int(term.marker.name), len(named))
    return Split(description, circuit, elsewhere, subset, (positive & is_seen).T)


def _parents_cells(
    rng: np.random.Generator, types: CellTypes, is_sorted: bool, stray_size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's type, and the types' shares in other batches. Subsets may be rare, absent or sorted."""
    strays = types.subset == len(types.gates)
    by_family = np.exp(rng.normal(0, rng.uniform(0.5, 1.5 if types.is_fine else 2.1), types.family.max() + 1))
    shares = (
        by_family[types.family] * np.exp(rng.normal(0, 0.8, len(strays))) * np.where(strays, stray_size, 1)
    )
    usual = shares * rng.lognormal(0, log_uniform(rng, 0.5, 2.5), len(shares))
    absence = 0.08 if types.is_fine else 0.4 if types.has_traces else 0.2
    is_there = (rng.random(len(types.gates) + 1) > absence) | (
        np.arange(len(types.gates) + 1) == len(types.gates)
    )
    shares = (shares * is_there[types.subset] + 1e-12) * ~types.is_extreme
    if is_sorted:
        is_sorted_for = (types.subset == rng.choice(types.subset)) & ~types.is_extreme
        shares = is_sorted_for * rng.random(len(shares)) + shares / shares.sum() * rng.choice([0, 0, 0.03])
    cells = log_uniform(rng, 20, 200) if rng.random() < 0.12 else log_uniform(rng, 200, 3500)
    return rng.choice(len(shares), int(cells), p=shares / shares.sum()), usual


def _droplets(
    rng: np.random.Generator,
    types: CellTypes,
    kinds: np.ndarray,
    count: int,
    instrument: str,
    is_sorted: bool,
) -> Droplets:
    """The first `count` are the parent's cells, and only those are blended or have partners."""
    towards, (way, touch) = kinds.copy(), np.zeros((2, len(kinds)))
    if types.is_continuum:
        # A type shades into those that differ from it in few markers, most of all into its own extremes.
        differences = (types.states[:, None] != types.states).sum(axis=2) + 9 * np.eye(len(types.states))
        differences += 9 * types.is_extreme * (types.family[:, None] != types.family)
        closest = np.argsort(differences + 2 * rng.random(differences.shape), axis=1)
        towards[:count] = closest[kinds[:count], rng.integers(min(3, len(closest)), size=count)]
        sizes = np.bincount(kinds[:count], minlength=len(closest)) + 0.1
        # Fewer cells lie on the way to a rare type, and few get far towards one that has no cells.
        ratio = sizes[towards[:count]] / sizes[kinds[:count]]
        moving = rng.random(count) < np.clip(ratio, 1 if is_sorted else 0.3, 1) * rng.uniform(0.15, 1)
        extent = np.where(
            ratio > 0.02, rng.uniform(0.5, 0.9), rng.uniform(0.3, 1, len(closest))[towards[:count]]
        )
        steepness = rng.uniform(1.2, 2.5)
        if is_sorted:  # the sorter has cut through the continuum
            extent, steepness = rng.uniform(0.35, 0.95), rng.uniform(0.7, 2.2)
        way[:count] = moving * extent * rng.random(count) ** steepness
    if instrument in ("image", "genes in tissue"):
        touch[:count] = (
            (rng.random(count) < rng.uniform(0.1, 1.3)) * rng.uniform(0.1, 0.45) * rng.random(count)
        )
    elif rng.random() < 0.3:
        touch[:count] = rng.random(count) < rng.uniform(0, 0.06)
    is_debris = np.zeros(len(kinds), bool)
    if instrument in COUNTED and not types.is_fine and len(types.gates) > 2 and rng.random() < 0.16:
        is_debris[:count] = rng.random(count) < log_uniform(rng, 0.01, 0.6)
    timing = rng.uniform(0.3, 0.7, types.states.shape[1])
    return Droplets(
        kinds,
        towards,
        way,
        timing,
        log_uniform(rng, 0.55, 2.6, len(timing)),
        rng.integers(count, size=len(kinds)),
        touch,
        is_debris,
    )


def _truth(
    types: CellTypes, cells: Droplets, count: int, *, by_background: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's states, and its subset: that of the one gate that it passes, or else of the nearer type."""
    kind, towards, is_doublet = (
        cells.cell_type[:count],
        cells.target_type[:count],
        cells.partner_share[:count] == 1,
    )
    # As in gating by hand, the border lies nearer to the narrower and to the smaller of two populations.
    # In cytometry it also lies near the negative cells, since it is set by an unstained control.
    sizes, odds = (
        np.bincount(kind, minlength=len(types.states)) + 1,
        cells.width_ratio * (2.2 if by_background else 1),
    )
    odds = np.where(types.states[kind], odds, 1 / odds)
    odds *= np.clip(sizes[kind] / sizes[towards], 1 / 12, 12)[:, None] ** 0.22
    threshold = odds / (1 + odds)
    changed = cells.progress(np.arange(types.states.shape[1]))[:count] > threshold
    states = np.where(changed, types.states[towards], types.states[kind])
    states = states | (states[cells.partner[:count]] & is_doublet[:, None])
    nearer = np.where(
        is_doublet, len(types.gates), types.subset[np.where(cells.transition[:count] > 0.5, towards, kind)]
    )
    passing, is_debris = passes(states, types.gates), cells.is_debris[:count]
    subset = np.where(passing.sum(axis=0) == 1, passing.argmax(axis=0), nearer)
    return states & ~is_debris[:, None], np.where(is_debris, len(types.gates), subset)


def _is_seen(
    measured: Measured,
    positive: np.ndarray,
    batch: np.ndarray,
    is_known: np.ndarray,
    least_contrast: np.ndarray,
) -> np.ndarray:
    """For each marker, whether a person would believe that some of the batch's cells are positive."""
    values, in_batch = measured.values, np.isin(np.arange(positive.shape[1]), batch)
    high, low = ((values * s).sum(axis=1) / (s.sum(axis=1) + 1e-6) for s in (positive & in_batch, ~positive))
    # Without negative cells to compare with, an antibody must stand well above the panel's background.
    has_negatives = is_known | ((~positive & in_batch).sum(axis=1) >= 10)
    low = np.where(has_negatives, low, measured.panel[0] + 0.8 * ~measured.is_gene)
    least = np.where(measured.is_gene, 0.1, least_contrast)
    return (high - low > least) | ~(positive & in_batch).any(axis=1)


def _without_evidence(types: CellTypes, seen: np.ndarray) -> list[int]:
    """The subsets that show none of their positive markers, and so must not get their label.

    Among close relatives it is enough to lack a marker that the others plainly have.
    """
    terms = [[term for clause in gate for term in clause] for gate in types.gates]
    return [
        subset
        for subset, gate in enumerate(terms)
        if any(wanted for _, wanted in gate)
        and not any(marker in seen and (wanted or types.is_fine) for marker, wanted in gate)
    ]


def _measured(
    rng: np.random.Generator,
    types: CellTypes,
    named: np.ndarray,
    states: np.ndarray,
    family: np.ndarray,
    cells: Droplets,
    batch: np.ndarray,
    count: int,
    instrument: str,
) -> tuple[Measured, np.ndarray, list[np.ndarray]]:
    """All cells' markers and stickiness, and the parent's other features, as the product has them."""
    markers, shape = states.shape[1], (states.shape[1], len(cells.cell_type))
    only_genes = instrument.startswith("genes")
    has_genes = only_genes or (instrument in (*COUNTED, "normalised") and rng.random() < 0.55)
    is_gene = rng.random(markers) < (1 if only_genes else has_genes * rng.choice([0, 0, 0.2, 0.6]))
    is_bright = named == types.bright
    is_gene &= not is_bright.any()
    is_counts = np.where(is_gene, rng.random() < 0.9, instrument in COUNTED)
    (values, noise, stickiness), summary, others = (
        np.zeros((3, *shape)),
        np.tile(NO_PANEL, (markers, 1)).T,
        [],
    )

    if not only_genes:
        stained, extra = np.flatnonzero(~is_gene), int(log_uniform(rng, 1, 45)) - (not is_gene.all())
        of_family = rng.random((family.max() + 1, extra)) < 0.3
        # Below the top split the subsets share most markers, and close relatives do so anywhere.
        inside = slice(len(types.relative))
        of_family[inside] = np.where(
            rng.random(extra) < rng.choice([0.1, 0.7]), of_family[0], of_family[inside]
        )
        of_family[inside] = np.where(rng.random(extra) < 0.7, of_family[types.relative], of_family[inside])
        rest = of_family[family] ^ (rng.random((len(family), extra)) < rng.uniform(0, 0.12))
        levels = np.c_[states[:, stained], rest] * 1.0
        if types.bright is not None:
            dim, bright = rng.uniform(0.55, 0.9), rng.uniform(1.25, 1.6)
            levels[:, markers - 1] = np.where(states[:, types.bright], bright, dim * states[:, -1])
        raw = measuring.antibodies(rng, types, levels, named[stained], cells, instrument).T
        if types.bright is not None:
            raw[types.bright] = raw[markers - 1]
        panel = Panel.of(raw[:, batch], counts=instrument in COUNTED)
        scaled = (raw / panel.units[:, None]).astype(np.float32)
        sticky = panel.stickiness(scaled)
        values[stained], stickiness[stained] = scaled[: len(stained)], sticky - sticky[:count].mean()
        noise[stained] = count_noise(values[stained], 1) if instrument in COUNTED else 0
        summary[:, stained] = panel.summary[:, : len(stained)]
        others += [principal_components((scaled - sticky)[len(stained) :, :count])] if extra else []
    if has_genes:
        logs, one_count = measuring.genes(
            rng, states[:, is_gene], named[is_gene], cells, instrument == "genes in tissue"
        )
        values[is_gene] = logs.T
        noise[is_gene] = np.where(is_counts[is_gene, None], 2 * count_noise(logs, one_count).T, 9)
        others.append(principal_components(measuring.transcriptome(rng, types, family, cells)[:count].T))
    in_batch = bands(values[:, batch])
    return Measured(values, noise, is_gene, is_counts, is_bright, in_batch, summary), stickiness, others


def _other_batches(
    rng: np.random.Generator, values: np.ndarray, positive: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The levels of cells of every type, as other batches with their own staining would report them."""
    markers = len(values)
    low, high = ((values * side).sum(axis=1) / (side.sum(axis=1) + 1e-6) for side in (~positive, positive))
    effect, shown = log_uniform(rng, 0.05, 1.7), positive.any(axis=1) & ~positive.all(axis=1)
    gap = (high - low) * np.exp(min(effect, 1) * (rng.normal(0, 0.4) + rng.normal(0, 0.25, markers)))
    low = low + effect * (rng.normal(0, 1) + rng.normal(0, 0.6, markers))
    gap = np.where(rng.random(markers) < 0.04, rng.uniform(0.3, 2, markers), gap)  # misread there
    # Those batches were read with errors of their own.
    low, high = np.array([low, low + gap]) + gap * (
        rng.normal(0, 0.1, markers) + rng.normal(0, 0.07, (2, markers))
    )
    known = shown * (rng.random() < 0.6) * (rng.random(markers) < 0.92) * (1 - 0.7 * rng.random(markers) ** 4)
    disagreement = effect * rng.uniform(0.3, 1.5, markers) * (rng.random() < 0.6)
    # A stored model does not say how many cells were positive.
    share = positive @ shares / shares.sum() * (rng.random() < 0.75)
    return np.array([low, high, known, disagreement, share], np.float32)


def _set_by_hand(rng: np.random.Generator, values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The true state, and a half for the cells that lie nearest to the other state."""
    depth = (
        np.where(positive, values, -values) - np.where(positive, 1, -1) * (values.min() + values.max()) / 2
    )
    return np.where(depth < np.quantile(depth, 0.15 * rng.random() ** 2), 0.5, positive)
