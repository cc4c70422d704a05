"""Finding the feature that a marker means. A name is never matched by prefix or substring."""

import difflib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from . import PROTEIN, RNA
from .antibodies import antigen_key, genes_of, is_control, read_antibody, two_names
from .genes import gene_symbol, is_nuisance_gene
from .spelling import as_seurat, spelling

Kind = Literal["antibody", "gene", "other"]


class Match(NamedTuple):
    positions: tuple[int, ...]
    """None if the marker is absent. Several if they fit equally well, as two clones do."""
    exact: bool


def _gene_spelling(name: str) -> str:
    # Punctuation is levelled and not dropped: MT-TP and MTTP are different genes.
    return as_seurat(gene_symbol(name)).replace(".", "-").casefold()


def _undecorated(name: str) -> str:
    return read_antibody(name).spelling


# From strict to loose. The first form under which any feature equals the marker decides.
_FORMS: dict[str, tuple[Callable[[str], str], ...]] = {
    "antibody": (as_seurat, spelling, _undecorated),
    "gene": (as_seurat, gene_symbol, _gene_spelling),
    "other": (as_seurat, _gene_spelling),
}


def places_of(names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The positions of each name. A list for every gene would set off a long garbage collection."""
    last = {name: at for at, name in enumerate(names)}
    earlier: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if at < last[name]:
            earlier.setdefault(name, []).append(at)
    return {name: (*earlier.get(name, ()), at) for name, at in last.items()}


@lru_cache(maxsize=16)
def _index(features: tuple[str, ...], form: Callable[[str], str]) -> dict[str, tuple[int, ...]]:
    index = places_of([form(feature) for feature in features])
    index.pop("", None)
    return index


def match_feature(name: str, features: Sequence[str], *, kind: Kind) -> Match:
    """The features that fit `name` best. An exact name beats another spelling, and that beats an alias."""
    features = tuple(features)
    for form in _FORMS[kind]:
        if positions := _index(features, form).get(form(name)):
            same = tuple(position for position in positions if features[position] == name)
            return Match(same or positions, form is as_seurat)
    return Match(_same_antigen(name, features) if kind == "antibody" else (), False)


def _same_antigen(name: str, features: tuple[str, ...]) -> tuple[int, ...]:
    wanted = read_antibody(name)
    fitting = {
        position: antibody
        for position, antibody in enumerate(map(read_antibody, features))
        if antibody.antigen == wanted.antigen and wanted.clone in ("", antibody.clone)
    }
    same_name = tuple(position for position, antibody in fitting.items() if antibody.name == wanted.name)
    return (
        same_name
        or tuple(fitting)
        or tuple(i for i, f in enumerate(features) if wanted.spelling in two_names(f))
    )


def closest_features(name: str, features: Sequence[str], *, kind: Kind) -> list[str]:
    """Up to five features that a marker which matched nothing may have meant, the likeliest first."""
    features = tuple(features)
    if kind == "antibody":
        antigen = antigen_key(name)
        related = [f for f in features if antigen_key(f) == antigen or name.upper() in genes_of(f)]
        form: Callable[[str], str] = _undecorated
    else:
        genes = genes_of(name) if kind == "gene" else ()
        related = [
            features[at] for gene in genes for at in match_feature(gene, features, kind=kind).positions
        ]
        form = _gene_spelling
    index = _index(features, form)
    close = [features[at] for key in difflib.get_close_matches(form(name), index, n=5) for at in index[key]]
    return list(dict.fromkeys(related + close))[:5]


@lru_cache(maxsize=4)
def unwanted(modality: str, features: tuple[str, ...]) -> np.ndarray:
    """The features that tell donors and samples apart, and not cell types."""
    test = {PROTEIN: is_control, RNA: is_nuisance_gene}.get(modality)
    return np.array([test is not None and test(name) for name in features], dtype=bool)
