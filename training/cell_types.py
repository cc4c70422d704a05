"""The first half of a simulated split: its cell types, what each expresses, and their gates."""

from dataclasses import dataclass, replace

import numpy as np

Clause = list[tuple[int, bool]]
"""Markers, each with whether it is wanted positive. A cell passes if any of them holds."""
Gate = list[Clause]


@dataclass
class CellTypes:
    gates: list[Gate]
    states: np.ndarray
    """Types by markers: whether the type is positive."""
    subset: np.ndarray
    """Each type's subset. One past the last stands for strays, which pass no gate."""
    family: np.ndarray
    """Types of one family resemble each other in the features that no gate names."""
    relative: np.ndarray
    """For each family, another that it is close to, as NK cells are to T cells, or else itself."""
    is_extreme: np.ndarray
    """Whether the type has no cells of its own, and only shows where the tail of another leads."""
    is_fine: bool
    """Whether the subsets are close relatives, told apart by fainter markers."""
    is_continuum: bool
    """Whether the subsets shade into each other, as naive and memory cells do."""
    has_traces: bool = False
    """Whether most types carry a little of the antibodies that they are negative for."""
    bright: int | None = None
    """A marker that stands for `++`. The last marker is then the `+` of the same antibody."""


def passes(states: np.ndarray, gates: list[Gate]) -> np.ndarray:
    """Gates by cells, or by nothing for the states of a single cell."""
    clauses = (
        [np.any([states[..., m] == wanted for m, wanted in clause], axis=0) for clause in gate]
        for gate in gates
    )
    return np.array([np.all(gate, axis=0) for gate in clauses])


def passed(state: np.ndarray, gates: list[Gate]) -> list[int]:
    return np.flatnonzero(passes(state, gates)).tolist()


def cell_types(rng: np.random.Generator, *, foreign: bool) -> CellTypes:
    """In a `foreign` sample, such as a solid tissue under gates for blood, most types have no gate."""
    if not foreign and rng.random() < 0.05:
        return _lone_marker(rng)
    quadrants = not foreign and rng.random() < 0.42
    is_fine = not foreign and rng.random() < (0.8 if quadrants else 0.2)
    is_continuum = rng.random() < (0.85 if is_fine else 0.2)
    states = _quadrants(rng) if quadrants else _lineages(rng)
    states = states[: rng.integers(1, 5)] if foreign else states
    gates = _gates(rng, states, naming=rng.choice([0.7, 1]) if quadrants else rng.uniform(0.2, 0.9))
    states = _with_second_markers(rng, states, gates)
    subsets = len(gates)
    types = [(state, subset, subset) for subset, state in enumerate(states)]

    # A subset holds several types, which differ wherever its gate leaves room.
    for subset in rng.integers(subsets, size=rng.poisson(0.8 * subsets)):
        variant = states[subset] ^ (rng.random(states.shape[1]) < 0.2)
        variant = variant if passed(variant, gates) == [subset] else states[subset]
        types.append((variant, subset, subset))

    # Strays are unrelated types, and look-alikes that break one clause of a gate.
    for family in range(subsets, subsets + rng.poisson(6 if foreign else 0.25 if is_fine else 1.2)):
        types.append((rng.random(states.shape[1]) < rng.choice([0, 1.2]) / states.shape[1], subsets, family))
    for subset in rng.integers(subsets, size=rng.poisson(0.5)):
        state = states[subset].copy()
        for marker, wanted in gates[subset][rng.integers(len(gates[subset]))]:
            state[marker] = not wanted
        types.append((state ^ (rng.random(len(state)) < 0.1), subsets, subset))
    types = [kind for kind in types if kind[1] < subsets or not passed(kind[0], gates)]
    with_cells = len(types)

    # In a continuum, some cells of a subset have lost or gained one marker.
    for subset in rng.integers(subsets, size=rng.poisson(0.7 * subsets) * is_continuum):
        types.append(
            (states[subset] ^ (np.arange(states.shape[1]) == rng.integers(states.shape[1])), subset, subset)
        )
    states, subset, family = map(np.array, zip(*types, strict=True))
    families = np.arange(family.max() + 1)
    relative = np.where(rng.random(len(families)) < 0.3, rng.choice(families, len(families)), families)
    return CellTypes(
        gates, states, subset, family, relative, np.arange(len(types)) >= with_cells, is_fine, is_continuum
    )


def with_dim_cells(rng: np.random.Generator, types: CellTypes) -> CellTypes:
    """One marker's positive types become its bright ones, and some of its negative types become dim."""
    bright, plain = (
        int(rng.choice([clause[0][0] for gate in types.gates for clause in gate])),
        len(types.states.T),
    )
    is_dim, gates = rng.random(len(types.gates) + 1) < 0.6, [list(gate) for gate in types.gates]
    for subset, gate in enumerate(gates):
        if [(bright, False)] in gate and rng.random() < 0.75:
            gate.append([(plain, bool(is_dim[subset]))])
            if not is_dim[subset]:
                gate.remove([(bright, False)])
    states = np.c_[types.states, types.states[:, bright] | is_dim[types.subset]]
    return replace(types, gates=gates, states=states, bright=bright)


def with_blank_type(types: CellTypes) -> CellTypes:
    """Adds a last type that is negative for every marker. It is a stray, unless a gate asks for just that."""
    state = np.zeros(types.states.shape[1], bool)
    return replace(
        types,
        states=np.vstack([types.states, state]),
        subset=np.r_[types.subset, [*passed(state, types.gates), len(types.gates)][0]],
        family=np.r_[types.family, 0],
        is_extreme=np.r_[types.is_extreme, False],
    )


def _lone_marker(rng: np.random.Generator) -> CellTypes:
    """One marker across the lineages of a whole batch, as a state has it. It may be a control."""
    positive = rng.random(rng.integers(1, 6)) < rng.choice([0, 0.4], p=[0.4, 0.6])
    gates, family = [[[(0, True)]], [[(0, False)]]], np.arange(len(positive))
    return CellTypes(gates, positive[:, None], 1 - positive, family, family, family < 0, False, False)


def _quadrants(rng: np.random.Generator) -> np.ndarray:
    """Some of the combinations of up to three markers."""
    markers = rng.choice([1, 2, 3], p=[0.3, 0.45, 0.25])
    combinations = (np.arange(2**markers)[:, None] >> np.arange(markers)) & 1 > 0
    return rng.permutation(combinations)[: rng.integers(2, 6)]


def _lineages(rng: np.random.Generator) -> np.ndarray:
    """Most subsets have a marker of their own. Some share one, and one may have all of another's as well."""
    while True:
        subsets = rng.choice(np.arange(1, 9), p=[0.04, 0.22, 0.18, 0.2, 0.14, 0.1, 0.07, 0.05])
        markers = rng.integers(max(1, subsets - 1), subsets + 3)
        states = rng.random((subsets, markers)) < 0.6 / markers
        states[np.arange(subsets), np.arange(subsets) % markers] = True
        states[-1] |= states[0] & (rng.random() < 0.25)
        if len(np.unique(states, axis=0)) == subsets:
            return states


def _gates(rng: np.random.Generator, states: np.ndarray, naming: float) -> list[Gate]:
    """Gates that tell the subsets apart, and name about a share `naming` of the markers that each lacks."""
    named = rng.random(states.shape) < np.where(
        states,
        np.where(states.sum(axis=0) > 1, max(naming, 0.5), 0.9),
        naming * np.where(states.any(axis=0), 1, 0.7),
    )
    gates: list[Gate] = []
    for state, names in zip(states, named, strict=True):
        names[state.argmax()] |= not (names & state).any()
        gates.append([[(int(marker), bool(state[marker]))] for marker in np.flatnonzero(names)])
        for other in states:
            if (other != state).any() and passed(other, gates[-1:]):
                marker = int(rng.choice(np.flatnonzero(other != state)))
                gates[-1].append([(marker, bool(state[marker]))])
    return gates


def _with_second_markers(rng: np.random.Generator, states: np.ndarray, gates: list[Gate]) -> np.ndarray:
    """Adds markers that say the same as another, or the opposite, to the gates as terms or alternatives."""
    columns, rate = list(states.T), rng.choice([0, 0.15, 0.5, 1.2], p=[0.35, 0.3, 0.2, 0.15])
    for first in rng.integers(len(columns), size=min(rng.poisson(rate * len(columns)), 11)):
        opposite, as_alternative = rng.random() < 0.5 / len(gates), rng.random() < 0.45
        second = columns[first] ^ opposite
        for subset, gate in enumerate(gates):
            clause = next((clause for clause in gate if clause[0][0] == first), None)
            if clause is None or rng.random() < (0.1 if second[subset] else 0.5):
                second[subset] ^= rng.random() < 0.12
            elif as_alternative and (second[subset] or opposite):
                clause.append((len(columns), bool(second[subset])))
                second[subset] ^= rng.random() < 0.25  # one alternative is enough
            else:
                gate.append([(len(columns), bool(second[subset]))])
        columns.append(second)
    return np.array(columns).T
