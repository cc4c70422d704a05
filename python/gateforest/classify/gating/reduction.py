"""A gate cut down to the markers that can be used."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...hierarchy import And, AtLeast, Compare, First, Gate, Marker, Not, OptionalTerm, Or, Sign, marker_terms

Test = Callable[[Marker], bool]


@dataclass(frozen=True)
class Reducer:
    """A `faint` marker gives way to any later term of its `first()`. One that is not `everywhere` keeps
    those terms, for the cells that lack it."""

    usable: Test
    faint: Test = lambda _: False
    everywhere: Test = lambda _: True

    def __call__(self, gate: Gate) -> Gate | None:
        """None if the gate needs a marker that can't be used, or has no term left."""
        if isinstance(gate, Sign | Compare):
            return gate if self.usable(gate.marker) else None
        if isinstance(gate, First):
            return self._first(gate)
        if isinstance(gate, Not | OptionalTerm):
            term = self(gate.term)
            if term is None or (isinstance(gate, OptionalTerm) and self._complete(term)):
                return term
            return type(gate)(term)
        reduced = [self(term) for term in gate.terms]
        if any(new is None and not _is_optional(old) for old, new in zip(gate.terms, reduced, strict=True)):
            return None
        terms = [term for term in reduced if term]
        if isinstance(gate, AtLeast) and len(terms) != gate.n:
            return AtLeast(gate.n, tuple(terms)) if len(terms) > gate.n else None
        return _joined(Or if isinstance(gate, Or) else And, terms)

    def lacking(self, gate: Gate) -> list[Marker]:
        """The markers for want of which a gate can't be used."""
        if self(gate) is not None:
            return []
        if isinstance(gate, Sign | Compare):
            return [gate.marker]
        terms = (gate.term,) if isinstance(gate, Not | OptionalTerm) else gate.terms
        needed = [term for term in terms if not _is_optional(term) and self(term) is None] or terms
        return [marker for term in needed for marker in self.lacking(term)]

    def _first(self, gate: First) -> Gate | None:
        # A term gives way only for a faint marker that it can't do without.
        strictly = replace(self, usable=lambda marker: self.usable(marker) and not self.faint(marker))
        clear = [term for term in map(strictly, gate.terms) if term] or [
            term for term in map(self, gate.terms) if term
        ]
        needed = next((i + 1 for i, term in enumerate(clear) if self._complete(term)), len(clear))
        return _joined(First, clear[:needed])

    def _complete(self, gate: Gate) -> bool:
        if isinstance(gate, First):
            return any(map(self._complete, gate.terms))
        return all(self.everywhere(term.marker) for term in marker_terms(gate))


def wanted_positive(gate: Gate | None, negated: bool = False) -> list[Marker]:
    """The markers whose presence speaks for the gate, or against it if `negated`."""
    if gate is None or isinstance(gate, Compare):
        return [] if gate is None else [gate.marker]
    if isinstance(gate, Sign):
        return [gate.marker] if (gate.sign == "-") == negated else []
    if isinstance(gate, Not | OptionalTerm):
        return wanted_positive(gate.term, negated != isinstance(gate, Not))
    return [marker for term in gate.terms for marker in wanted_positive(term, negated)]


def without_markers(gates: Sequence[Gate], measured: Collection[Marker], is_dead: Test) -> list[Gate | None]:
    """Sibling gates for cells that have only the `measured` markers, and None for those that can't be used.

    A gate goes on without a marker that it only excludes, if a positive marker of its own still tells it from
    every sibling that can't be used. It also goes on without an alternative that is dead in every batch.
    """
    reduce = Reducer(measured.__contains__)

    def remainder(gate: Gate) -> Gate | None:
        gate = any_measured(gate) if all(map(is_dead, reduce.lacking(gate))) else gate
        terms = gate.terms if isinstance(gate, And) else (gate,)
        return reduce(And(tuple(term if wanted_positive(term) else optional(term) for term in terms)))

    usable = [reduce(gate) or remainder(gate) for gate in gates]
    unusable = [set(wanted_positive(gate)) for gate, own in zip(gates, usable, strict=True) if own is None]
    return [
        own
        if reduce(gate) or all(set(wanted_positive(own)) - other for other in [set(), *unusable])
        else None
        for gate, own in zip(gates, usable, strict=True)
    ]


def without(gate: Gate, term: Sign | Compare) -> Gate | None:
    """The gate as if the term were always true, or None if nothing else is left."""
    if gate == term:
        return None
    if isinstance(gate, OptionalTerm):
        return (rest := without(gate.term, term)) and OptionalTerm(rest)
    if not isinstance(gate, And | First):
        return gate
    return _joined(type(gate), [rest for part in gate.terms if (rest := without(part, term))])


def with_markers(gate: Gate, replacements: Mapping[Marker, Marker]) -> Gate:
    """The gate with other markers in its signs. A comparison's number holds for its own marker alone."""
    if isinstance(gate, Sign | Compare):
        return (
            replace(gate, marker=replacements.get(gate.marker, gate.marker))
            if isinstance(gate, Sign)
            else gate
        )
    if isinstance(gate, Not | OptionalTerm):
        return replace(gate, term=with_markers(gate.term, replacements))
    terms = [with_markers(term, replacements) for term in gate.terms]
    return (
        replace(gate, terms=tuple(terms)) if isinstance(gate, AtLeast) else _joined(type(gate), terms) or gate
    )


def plain(gate: Gate) -> Gate:
    """The gate as it stands for a cell that has every marker, which is how a message shows it."""
    if isinstance(gate, Sign | Compare):
        return gate
    if isinstance(gate, OptionalTerm | First):
        return plain(gate.terms[0] if isinstance(gate, First) else gate.term)
    if isinstance(gate, Not):
        return Not(plain(gate.term))
    return replace(gate, terms=tuple(map(plain, gate.terms)))


def optional(term: Gate) -> Gate:
    return term if isinstance(term, OptionalTerm) else OptionalTerm(term)


def any_measured(gate: Gate) -> Gate:
    """So that alternatives need not all be in the panel."""
    if isinstance(gate, OptionalTerm):
        return OptionalTerm(any_measured(gate.term))
    if not isinstance(gate, And | Or | AtLeast | First):
        return gate
    terms = map(any_measured, gate.terms)
    return replace(gate, terms=tuple(map(optional, terms) if isinstance(gate, Or | AtLeast) else terms))


def _is_optional(gate: Gate) -> bool:
    return isinstance(gate, OptionalTerm)


def _joined(kind: type[And] | type[Or] | type[First], terms: Sequence[Gate]) -> Gate | None:
    flat = [part for term in terms for part in (term.terms if isinstance(term, kind) else [term])]  # type: ignore[union-attr]
    distinct = tuple(dict.fromkeys(flat))
    return kind(distinct) if len(distinct) > 1 else next(iter(distinct), None)
