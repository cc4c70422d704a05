"""The second half of a simulated split: what an instrument makes of its cells.

Arrays are cells by markers. Levels are natural logarithms.
"""

from dataclasses import dataclass

import numpy as np

from .cell_types import CellTypes


@dataclass
class Droplets:
    """Each cell is of one type, and may lie part of the way to another or touch another cell."""

    kind: np.ndarray
    towards: np.ndarray
    way: np.ndarray
    partner: np.ndarray
    """The position of the cell that it touches, or shares a droplet with."""
    touch: np.ndarray
    """The share of the partner's signal that it gets: 1 in a doublet."""

    def blended(self, by_type: np.ndarray) -> np.ndarray:
        return by_type[self.kind] + self.way[:, None] * (by_type[self.towards] - by_type[self.kind])

    def with_partners(self, signal: np.ndarray) -> np.ndarray:
        return signal + self.touch[:, None] * signal[self.partner]


def log_uniform(rng: np.random.Generator, low: float, high: float, size=None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def antibodies(
    rng: np.random.Generator, levels: np.ndarray, named: int, cells: Droplets, instrument: str
) -> np.ndarray:
    """`levels` are types by antibodies, from 0 for negative to 1 for positive. Gates name the first ones."""
    shape, (types, width), count = levels.shape, levels.shape, len(cells.kind)
    is_positive = levels > 0.3
    brightest = rng.uniform(1, 2.2) if rng.random() < 0.2 else rng.uniform(2.2, 5.2)
    contrast = brightest * np.exp(rng.normal(-0.3, 0.4, width)).clip(0.25, 1.2)
    contrast[named:] *= rng.random(width - named) < rng.uniform(0.4, 1)

    # Some positive types are dim, some negative ones have a little, and some types bind anything.
    dim = np.where(rng.random(shape) < 0.17, rng.uniform(0.42, 0.8, shape), rng.normal(1, 0.1, shape))
    trace = (rng.random(shape) < 0.12) * rng.uniform(0.05, 0.38, shape)
    sticky = (rng.random((types, 1)) < 0.25) * rng.uniform(0.1, 1, (types, 1)) * rng.uniform(0.3, 1, width)
    means = np.where(is_positive, levels * dim, trace) * contrast + sticky * brightest / 4
    means += rng.normal(0, rng.uniform(0.02, 0.15), shape)

    spread = log_uniform(rng, 0.15, 0.6) * np.exp(rng.normal(0, 0.25, width) + rng.normal(0, 0.15, shape))
    spread *= np.where(is_positive, rng.uniform(0.6, 1.6, width), 1)
    logs = cells.blended(means) + rng.standard_normal((count, width)) * spread[cells.kind]
    logs += rng.normal(0, rng.uniform(0, 0.35), (count, 1))
    # Within a type, some markers vary together, and some trail off towards the other state.
    programme = rng.normal(0, rng.uniform(0, 0.1), shape) * contrast * (0.3 + is_positive)
    logs += rng.standard_normal((count, 1)) * programme[cells.kind]
    trail = (rng.random(shape) < 0.25) * np.where(is_positive, -0.22, 0.1) * rng.random(shape) * contrast
    logs += trail[cells.kind] * rng.standard_exponential((count, width))
    outliers = rng.random((count, width)) < log_uniform(rng, 0.0005, 0.01)
    logs[outliers] += rng.normal(0.5, 1.2, outliers.sum())

    signal = cells.with_partners(np.exp(logs.clip(max=9)))
    source = signal[:, rng.permutation(width)]
    signal += source * (rng.random(width) < 0.12) * rng.uniform(0, 0.06, width)  # one leaks into another
    return INSTRUMENTS[instrument](rng, signal, source)


def _sequenced(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    background = np.exp(rng.normal(rng.uniform(-1, 3), rng.uniform(0.2, 0.9), signal.shape[1]))
    return np.log1p(rng.poisson(signal * background))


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
    shift = spills * rng.uniform(-0.35, 0.15, width) * np.sqrt(source)
    values = np.arcsinh((signal + shift + noise * rng.standard_normal(signal.shape)) / rng.uniform(0.5, 3, width))
    values = np.minimum(values, np.where(rng.random(width) < 0.05, np.quantile(values, 0.9, axis=0), np.inf))
    return values * np.exp(rng.normal(0, 0.15, width)) + (rng.random(width) < 0.1) * rng.uniform(0, 6, width)


def _mass(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    width = signal.shape[1]
    ions = rng.poisson(signal * log_uniform(rng, 0.3, 3, width))
    return np.arcsinh((ions - rng.random(signal.shape)).clip(0) / 5)


def _imaged(rng: np.random.Generator, signal: np.ndarray, _: np.ndarray) -> np.ndarray:
    """The background is cut to zero, and a section can miss the stained part of a cell."""
    width = signal.shape[1]
    missed = rng.random(signal.shape) < np.where(rng.random(width) < 0.25, 0.45, 0.08) * rng.random(width)
    values = np.arcsinh((signal * ~missed - rng.uniform(0, 3, width)).clip(0) * log_uniform(rng, 0.3, 5))
    return values / (values.max(axis=0) + 1e-3) if rng.random() < 0.6 else values


INSTRUMENTS = {"counts": _sequenced, "normalised": _normalised, "flow": _flow, "mass": _mass, "image": _imaged}


def genes(rng: np.random.Generator, states: np.ndarray, cells: Droplets) -> tuple[np.ndarray, np.ndarray]:
    """Values as log(1 + counts per 10,000), and what one count is worth in each cell on that scale."""
    (types, width), count = states.shape, len(cells.kind)
    typical = np.exp(rng.normal(0.7, 1.2, width)).clip(0.25, 60)
    expressed = typical * np.exp(rng.normal(0, 0.5, states.shape))
    ambient = typical * log_uniform(rng, 0.002, 0.05, width) * np.exp(rng.normal(0, 0.5, states.shape))
    ambient += typical * (rng.random(states.shape) < 0.1) * rng.uniform(0.03, 0.15, states.shape)
    means = np.exp(cells.blended(np.log(np.where(states, expressed, ambient))))
    bursts = log_uniform(rng, 1, 8, width)
    means = cells.with_partners(means * rng.gamma(bursts, 1 / bursts, (count, width)))
    size = np.exp(rng.normal(0, 0.35, count) + rng.normal(0, 0.25, types)[cells.kind]) * log_uniform(rng, 0.4, 1.6)
    # The total is far smaller where only some genes were measured or kept.
    total = size * (1 + cells.touch) * (log_uniform(rng, 100, 2000) if rng.random() < 0.3 else 3500)
    one_count = 1e4 / total[:, None]
    return np.log1p(rng.poisson(size[:, None] * means) * one_count), one_count


def transcriptome(rng: np.random.Generator, types: CellTypes, family: np.ndarray, cells: Droplets) -> np.ndarray:
    """The leading components of all other genes, made directly, since simulating each gene is slow."""
    width, count = 14, len(cells.kind)
    apart = log_uniform(rng, 0.25, 1.5) if types.is_continuum else log_uniform(rng, 0.6, 4)
    centres = rng.normal(0, apart, (family.max() + 1, width))[family]
    centres += rng.normal(0, apart * rng.uniform(0.2, 0.7), centres.shape)
    scores = cells.blended(centres) + rng.standard_normal((count, width)) * rng.uniform(0.8, 1.4, (len(family), 1))[cells.kind]
    # Depth, the cell cycle and stress vary within every type.
    scores += rng.standard_exponential((count, 3)) @ rng.normal(0, rng.uniform(0.1, 0.7), (3, width))
    return cells.with_partners(scores) / (1 + cells.touch[:, None]) * log_uniform(rng, 0.7, 2)
