"""The terms of a gate. `str(gate)` gives text that parses back to an equal gate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

_PLAIN_NAME = re.compile(r"\w(?:[\w./-]*\w)?")
TWO_MARKERS = re.compile(r"CD\d+[a-z]*-CD\d", re.IGNORECASE)
_RESERVED = re.compile(r"not|and|or|[\d.]+(?:e-?\d+)?", re.IGNORECASE)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass(frozen=True)
class Marker:
    """A feature as the user names it. `modality` is None for a bare marker and "meta" for metadata."""

    name: str
    modality: str | None = None

    @property
    def explicit(self) -> Marker:
        """With a bare marker read as a protein, so that `CD3` and `adt:CD3` compare equal."""
        return Marker(self.name, self.modality or "prot")

    def __str__(self) -> str:
        plain = _PLAIN_NAME.fullmatch(self.name) and not TWO_MARKERS.search(self.name)
        name = self.name if plain and not _RESERVED.fullmatch(self.name) else quoted(self.name)
        if self.modality is None:
            return name
        return f"{'adt' if self.modality == 'prot' else self.modality}:{name}"


@dataclass(frozen=True)
class Sign:
    marker: Marker
    sign: str
    """One of +, - and ++."""

    def __str__(self) -> str:
        return f"{self.marker}{self.sign}"


@dataclass(frozen=True)
class Compare:
    marker: Marker
    op: str
    """One of <, <=, >, >=, == and !=."""
    value: float | str

    def __str__(self) -> str:
        value = (
            quoted(self.value) if isinstance(self.value, str) else repr(float(self.value)).removesuffix(".0")
        )
        return f"{self.marker} {self.op} {value}"


@dataclass(frozen=True)
class Not:
    term: Gate

    def __str__(self) -> str:
        return f"not {_bracketed(self.term, And, Or)}"


@dataclass(frozen=True)
class And:
    terms: tuple[Gate, ...]

    def __str__(self) -> str:
        words = []
        for optional, terms in groupby(self.terms, lambda term: isinstance(term, OptionalTerm)):
            inner = [
                str(term.term) if isinstance(term, OptionalTerm) else _bracketed(term, And, Or)
                for term in terms
            ]
            words += [f"optional({', '.join(inner)})"] if optional else inner
        return " ".join(words)


@dataclass(frozen=True)
class Or:
    terms: tuple[Gate, ...]

    def __str__(self) -> str:
        return " | ".join(_bracketed(term, Or) for term in self.terms)


@dataclass(frozen=True)
class AtLeast:
    n: int
    terms: tuple[Gate, ...]

    def __str__(self) -> str:
        return f"atleast({self.n}, {', '.join(map(str, self.terms))})"


@dataclass(frozen=True)
class First:
    """Stands for its first measured term."""

    terms: tuple[Gate, ...]

    def __str__(self) -> str:
        return f"first({', '.join(map(str, self.terms))})"


@dataclass(frozen=True)
class OptionalTerm:
    """Left out where its term is not measured."""

    term: Gate

    def __str__(self) -> str:
        return f"optional({self.term})"


Gate = Sign | Compare | Not | And | Or | AtLeast | First | OptionalTerm


def _bracketed(term: Gate, *looser: type) -> str:
    return f"({term})" if isinstance(term, looser) else str(term)


def marker_terms(gate: Gate | None) -> Iterator[Sign | Compare]:
    """Every term that names a marker, from left to right."""
    if isinstance(gate, Sign | Compare):
        yield gate
    elif isinstance(gate, Not | OptionalTerm):
        yield from marker_terms(gate.term)
    elif gate is not None:
        for term in gate.terms:
            yield from marker_terms(term)


def on_genes(gate: Gate) -> Gate:
    """With each bare marker read as a gene."""
    if isinstance(gate, Sign | Compare):
        return replace(gate, marker=Marker(gate.marker.name, gate.marker.modality or "rna"))
    if isinstance(gate, Not | OptionalTerm):
        return replace(gate, term=on_genes(gate.term))
    return replace(gate, terms=tuple(map(on_genes, gate.terms)))
