"""The second half of a simulated split: what an instrument makes of its cells.

Arrays are cells by markers. Levels are natural logarithms.
"""

from dataclasses import dataclass

import numpy as np

from .cell_types import CellTypes


@dataclass
class Droplets:
    """Each cell is of one type, and may lie part of the way to another or touch another cell."""

    cell_type: np.ndarray
    target_type: np.ndarray
    transition: np.ndarray
    """How far it is on the way from its own type to the target, from 0 to 1."""
    timing: np.ndarray
    """For each marker that a gate names, how far along the way it has changed by half."""
    width_ratio: np.ndarray
    """For each marker that a gate names, the spread of its positive cells over that of its negative ones."""
    partner: np.ndarray
    """The position of the cell that it touches, or shares a droplet with."""
    partner_share: np.ndarray
    """The share of the partner's signal that it gets: 1 in a doublet."""
    is_debris: np.ndarray

    def progress(self, markers: np.ndarray) -> np.ndarray:
        """Cells by these markers: how far each has changed, from 0 to 1."""
        return self.transition[:, None] ** (np.log(0.5) / np.log(self.timing[markers]))

    def blended(self, by_type: np.ndarray, markers: np.ndarray) -> np.ndarray:
        """The first columns of `by_type` are these `markers`, and any others change evenly along the way."""
        way = np.repeat(self.transition[:, None], by_type.shape[1], axis=1)
        way[:, : len(markers)] = self.progress(markers)
        return by_type[self.cell_type] + way * (by_type[self.target_type] - by_type[self.cell_type])

    def with_partners(self, signal: np.ndarray) -> np.ndarray:
        return signal + self.partner_share[:, None] * signal[self.partner]


def log_uniform(rng: np.random.Generator, low: float, high: float, size=None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def antibodies(
    rng: np.random.Generator,
    types: CellTypes,
    levels: np.ndarray,
    markers: np.ndarray,
    cells: Droplets,
    instrument: str,
) -> np.ndarray:
    """`levels` are types by antibodies, from 0 for negative to 1 for positive. The `markers` come first.

    The last types are outside the parent.
    """
    shape, (kinds, width), count, named = levels.shape, levels.shape, len(cells.cell_type), len(markers)
    is_positive, in_parent = levels > 0.3, slice(len(types.subset))
    brightest = rng.uniform(1.1, 2.4) if rng.random() < 0.2 else rng.uniform(2.4, 5.2)
    contrast = brightest * np.exp(rng.normal(-0.3, 0.4, width)).clip(0.25, 1.2)
    contrast[:named] *= rng.uniform(0.4, 1, named) if types.is_fine else 1
    contrast[:named] = contrast[:named].clip(0.9)
    # A marker may be all but blank in a batch, if the gates have others.
    contrast[:named] *= np.where(
        rng.random(named) < (0.06 if types.is_fine else 0.04) * (named > 2), rng.uniform(0.1, 0.5, named), 1
    )
    if types.is_fine and instrument == "counts" and rng.random() < 0.12:  # only the other features resolve it
        contrast[:named] = rng.uniform(0.35, 0.9, named)
    contrast[named:] *= rng.random(width - named) < rng.uniform(0.4, 1)

    # Some positive types are dim, some negative ones have a little, and some types bind anything. A few
    # panels have none of these flaws.
    is_stray, has_flaws = np.zeros((kinds, 1), bool), rng.random() > 0.07
    is_stray[in_parent, 0] = types.subset == len(types.gates)
    has_dim_level = levels.max(axis=0) > 1
    dim = np.where(
        (rng.random(shape) < (0.35 if types.is_fine else 0.25)) & ~is_stray & ~has_dim_level & has_flaws,
        rng.uniform(0.42, 0.8, shape),
        rng.normal(1, 0.1, shape),
    )
    # A type that is left unlabelled for one marker has plainly got it.
    dim *= np.where(
        is_stray, np.maximum(1, (0.4 if types.is_fine else 0.55) * brightest / (contrast + 0.3)), 1
    )
    trace = (rng.random(shape) < (0.2 if types.is_fine else 0.3)) * rng.uniform(
        0.05, 0.36 if types.is_fine else 0.45, shape
    )
    if types.has_traces:
        share_of_contrast = np.minimum(rng.uniform(0.15, 0.37, shape) * brightest / (contrast + 0.1), 0.55)
        trace = (rng.random(shape) < 0.45) * share_of_contrast
    sticky = (rng.random((kinds, 1)) < 0.25) * rng.uniform(0.1, 1, (kinds, 1)) * rng.uniform(0.3, 1, width)
    means = np.where(
        is_positive, levels * dim, has_flaws * trace
    ) * contrast + has_flaws * sticky * brightest / (10 if types.is_fine else 4)
    means += rng.normal(0, rng.uniform(0.02, 0.15), shape)
    # A whole lineage may have more of a marker than the batch's negative cells, or less than its brightest.
    means[in_parent, :named] += (
        (rng.random(named) < 0.05 + 0.25 * types.is_fine) * rng.uniform(0, 0.45, named) * brightest
    )
    means[in_parent.stop :] += is_positive[in_parent.stop :] * rng.uniform(0, 0.4) * brightest

    spread = log_uniform(rng, 0.1 if instrument == "flow" else 0.15, 0.6) * np.exp(
        rng.normal(0, 0.25, width) + rng.normal(0, 0.15, shape)
    )
    if types.is_continuum:
        spread[:, :named] = np.maximum(spread[:, :named], contrast[:named] * rng.uniform(0, 0.2, named))
    spread[:, :named] = np.minimum(spread[:, :named], np.maximum(contrast[:named] / 3.5, 0.25))
    spread *= np.r_[cells.width_ratio[markers], log_uniform(rng, 0.6, 1.6, width - named)] ** (
        is_positive - 0.5
    )
    logs = cells.blended(means, markers) + rng.standard_normal((count, width)) * cells.blended(
        spread, markers
    )
    logs += rng.normal(0, rng.uniform(0, 0.35), (count, 1))
    # Within a type, some markers vary together, and some trail off towards the other state.
    programme = rng.normal(0, rng.uniform(0, 0.1), shape) * contrast * (0.3 + is_positive)
    logs += rng.standard_normal((count, 1)) * programme[cells.cell_type]
    trail = (rng.random(shape) < 0.25) * np.where(is_positive, -0.22, 0.1) * rng.random(shape) * contrast
    logs += has_flaws * trail[cells.cell_type] * rng.standard_exponential((count, width))
    outliers = rng.random((count, width)) < log_uniform(rng, 0.0005, 0.01)
    logs[outliers] += rng.normal(0.5, 1.2, outliers.sum())

    signal = cells.with_partners(np.exp(logs.clip(max=9)))
    # A droplet without a cell holds a little of what all cells have bound.
    debris = cells.is_debris.sum()
    signal[cells.is_debris] = (
        signal.mean(axis=0) * log_uniform(rng, 0.05, 0.5) * rng.lognormal(0, 0.5, (debris, 1))
    )
    source = signal[:, rng.permutation(width)]
    signal += source * (rng.random(width) < 0.12) * rng.uniform(0, 0.06, width)  # one leaks into another
    values = INSTRUMENTS[instrument](rng, signal, source)
    if instrument == "flow":  # each type has its own autofluorescence, and its own error of compensation
        shifts = rng.normal(0, 0.8, shape) * rng.random(width) * (0.3 if types.is_fine else 1) * ~is_positive
        values += cells.blended(shifts, markers)
    return values


def _sequenced(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    background = np.exp(rng.normal(rng.uniform(-1, 3), rng.uniform(0, 1.1), signal.shape[1]))
    return np.log1p(rng.poisson(signal * background))


def _faint(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    """A weak stain over unbound antibody, which hides all that is dim."""
    width, variety = signal.shape[1], rng.uniform(0, 0.5)
    top = np.maximum(np.quantile(signal, 0.99, axis=0), rng.choice([3, 12]))
    unbound = log_uniform(rng, 0.5, 10) * rng.lognormal(0, variety, width)
    bound = signal / top * (unbound + 1) * log_uniform(rng, 2.5, 10) * rng.lognormal(0, variety, width)
    return np.log1p(rng.poisson(bound + unbound * rng.lognormal(0, rng.uniform(0.1, 0.4), (len(signal), 1))))


def _normalised(rng: np.random.Generator, signal: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Counts as people normalise them: CLR by cell and by antibody, z-scores, and by the cell's total."""
    logs, form = _sequenced(rng, signal, source), rng.integers(4)
    if form == 0 and logs.shape[1] > 7:
        return logs - logs.mean(axis=1, keepdims=True)
    if form == 1:
        return np.log1p(np.expm1(logs) / np.exp(logs.mean(axis=0)))
    if form == 2:
        return (logs - logs.mean(axis=0)) / (logs.std(axis=0) + 1e-3)
    return np.log1p(np.expm1(logs) * np.exp(rng.normal(rng.uniform(-1, 1), 0.35, (len(logs), 1))))


def _flow(rng: np.random.Generator, signal: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Compensation spreads and shifts the cells that are bright in another channel."""
    width = signal.shape[1]
    spills = rng.random(width) < 0.35
    noise = rng.uniform(0, 1.2, width) + spills * rng.uniform(0, 0.3, width) * np.sqrt(source)
    shift = spills * rng.uniform(-0.45, 0.2, width) * np.sqrt(source)
    values = np.arcsinh(
        (signal + shift + noise * rng.standard_normal(signal.shape)) / rng.uniform(0.5, 3, width)
    )
    values = np.minimum(values, np.where(rng.random(width) < 0.05, np.quantile(values, 0.9, axis=0), np.inf))
    return values * np.exp(rng.normal(0, 0.15, width)) + (rng.random(width) < 0.1) * rng.uniform(0, 6, width)


def _mass(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    width = signal.shape[1]
    ions = rng.poisson(signal * log_uniform(rng, 0.3, 3, width))
    return np.arcsinh((ions - rng.random(signal.shape)).clip(0) / 5)


def _imaged(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    """The background is cut to zero, and a section can miss the stained part of a cell."""
    width = signal.shape[1]
    missed = rng.random(signal.shape) < np.where(rng.random(width) < 0.25, 0.7, 0.1) * rng.random(width)
    values = np.arcsinh((signal * ~missed - rng.uniform(0, 3, width)).clip(0) * log_uniform(rng, 0.3, 5))
    return values / (values.max(axis=0) + 1e-3) if rng.random() < 0.6 else values


INSTRUMENTS = {
    "counts": _sequenced,
    "faint": _faint,
    "normalised": _normalised,
    "flow": _flow,
    "mass": _mass,
    "image": _imaged,
}


def genes(
    rng: np.random.Generator, states: np.ndarray, markers: np.ndarray, cells: Droplets, in_tissue: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Values as log(1 + counts per 10,000), and what one count is worth in each cell on that scale."""
    (types, width), count = states.shape, len(cells.cell_type)
    typical = np.exp(rng.normal(1.5 if in_tissue else 0.7, 1.2, width)).clip(0.25, 60)
    expressed = typical * np.exp(rng.normal(0, 0.5, states.shape))
    ambient = typical * log_uniform(rng, 0.002, 0.05, width) * np.exp(rng.normal(0, 0.5, states.shape))
    ambient += typical * (rng.random(states.shape) < 0.1) * rng.uniform(0.03, 0.15, states.shape)
    means = np.exp(cells.blended(np.log(np.where(states, expressed, ambient)), markers))
    bursts = log_uniform(rng, 1, 8, width)
    means = cells.with_partners(means * rng.gamma(bursts, 1 / bursts, (count, width)))
    means[cells.is_debris] = means.mean(axis=0)
    size = np.exp(rng.normal(0, 0.35, count) + rng.normal(0, 0.25, types)[cells.cell_type]) * log_uniform(
        rng, 0.4, 1.6
    )
    size[cells.is_debris] *= 0.1
    # The total is far smaller where only some genes were measured or kept.
    total = (
        size
        * (1 + cells.partner_share)
        * (log_uniform(rng, 100, 1500) if in_tissue or rng.random() < 0.2 else 3500)
    )
    one_count = 1e4 / total[:, None]
    return np.log1p(rng.poisson(size[:, None] * means) * one_count), one_count


def transcriptome(
    rng: np.random.Generator, types: CellTypes, family: np.ndarray, cells: Droplets
) -> np.ndarray:
    """The leading components of all other genes, made directly, since simulating each gene is slow."""
    width, count = rng.choice([3, 7, 14], p=[0.15, 0.15, 0.7]), len(cells.cell_type)
    apart = log_uniform(rng, 0.3, 1.6) if types.is_fine else log_uniform(rng, 0.6, 4)
    apart *= (14 / width) ** 0.5
    centres = rng.normal(0, apart, (family.max() + 1, width))
    centres[: len(types.relative)] += 0.6 * (centres[types.relative] - centres[: len(types.relative)])
    centres = centres[family]
    variety = np.full(len(family), rng.uniform(0.15, 0.6))
    variety[: len(types.subset)][types.subset == len(types.gates)] = 0.8
    centres += rng.normal(0, apart * variety[:, None], centres.shape)
    scores = (
        cells.blended(centres, np.arange(0))
        + rng.standard_normal((count, width)) * rng.uniform(0.8, 1.4, (len(family), 1))[cells.cell_type]
    )
    scores[cells.is_debris] += (
        scores.mean(axis=0) - centres[cells.cell_type[cells.is_debris]] + rng.normal(0, 1, width)
    )
    # Depth, the cell cycle and stress vary within every type.
    scores += rng.standard_exponential((count, 3)) @ rng.normal(0, rng.uniform(0.1, 0.7), (3, width))
    return cells.with_partners(scores) / (1 + cells.partner_share[:, None]) * log_uniform(rng, 0.7, 2)
