import numpy as np
import pytest
from gateforest.classify.gating.logic import evaluate
from gateforest.classify.gating.reader.circuit import circuit_of
from gateforest.hierarchy import And, AtLeast, Marker, Not, Or, Sign, parse_gate

NAN = np.nan


def random_gate(rng, names):
    """Each marker appears once, which makes Kleene's logic exact."""
    if len(names) == 1:
        term = Sign(Marker(names[0]), "+")
        return Not(term) if rng.random() < 0.3 else term
    parts = tuple(
        random_gate(rng, list(part)) for part in np.array_split(names, rng.integers(2, len(names) + 1))
    )
    return [And(parts), Or(parts), Not(Or(parts)), AtLeast(int(rng.integers(1, len(parts) + 1)), parts)][
        rng.integers(4)
    ]


def plainly(gate, state):
    if isinstance(gate, Sign):
        return state[gate.marker.name]
    if isinstance(gate, Not):
        return not plainly(gate.term, state)
    needed = gate.n if isinstance(gate, AtLeast) else len(gate.terms) if isinstance(gate, And) else 1
    return sum(plainly(term, state) for term in gate.terms) >= needed


@pytest.mark.parametrize("seed", range(30))
def test_a_gate_is_true_or_false_only_if_no_unknown_term_could_change_that(seed):
    rng, names = np.random.default_rng(seed), list("ABCDE")
    gate, states = random_gate(rng, names), rng.choice([0, 0.5, 1], (40, 5))
    value = evaluate(gate, lambda term: states[:, names.index(term.marker.name)]).value
    for state, got in zip(states, value, strict=True):
        worlds = [world for world in np.ndindex((2,) * 5) if (np.abs(world - state) < 1).all()]
        outcomes = {plainly(gate, dict(zip(names, world, strict=True))) for world in worlds}
        assert got == np.mean(list(outcomes))


@pytest.mark.parametrize("seed", range(30))
def test_a_gates_matrices_hold_in_the_worlds_in_which_it_does(seed):
    rng, names = np.random.default_rng(seed), list("ABCDEFG")
    gates, worlds = [random_gate(rng, names) for _ in range(2)], np.array(list(np.ndindex((2,) * 7)))
    circuit = circuit_of(gates, lambda term: names.index(term.marker.name), 7)
    odds = np.where(circuit.marker @ worlds.T == circuit.positive[:, None], 1e6, 1e-6)
    for matrix in circuit.layers:
        odds = 1 / (matrix @ odds)
    expected = [[plainly(gate, dict(zip(names, world, strict=True))) for world in worlds] for gate in gates]
    np.testing.assert_array_equal(odds > 1, expected)


def test_a_long_atleast_makes_small_matrices():
    gate = AtLeast(15, tuple(Sign(Marker(str(i)), "+") for i in range(40)))
    assert max(layer.size for layer in circuit_of([gate], lambda t: int(t.marker.name), 40).layers) < 100_000


@pytest.mark.parametrize(
    ("text", "a", "b", "value", "measured"),
    [
        ("first(A+, B+)", 0, 1, 0, True),
        ("first(A+, B+)", 0.5, 1, 0.5, True),
        ("first(A+, B+)", NAN, 1, 1, True),
        ("first(A+, B+)", NAN, NAN, 0.5, False),
        ("A+ optional(B+)", 1, NAN, 1, True),
        ("A+ optional(B+)", 1, 0, 0, True),
        ("A+ not optional(B+)", 1, NAN, 1, True),
        ("A+ | optional(B+)", 0, NAN, 0, True),
        ("optional(B+)", 1, NAN, 0.5, False),
        ("A+ B+", 1, NAN, 0.5, False),
        ("A+ not B+", 1, NAN, 0.5, False),
    ],
)
def test_unmeasured_markers(text, a, b, value, measured):
    verdict = evaluate(
        parse_gate(text), lambda term: np.array([a if term.marker.name == "A" else b], dtype=float)
    )
    assert (verdict.value[0], verdict.measured[0]) == (value, measured)
