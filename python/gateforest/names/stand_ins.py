"""Antibodies that mark nearly the same blood cells as another, and so can replace it in a gate."""

from functools import lru_cache

from .antibodies import antigen_key
from .matching import places_of

_STAND_INS = {
    "CD3": "CD5 TCRab",
    "TCRab": "CD3 CD5",
    "CD5": "CD3 TCRab",
    "CD8a": "CD8b",
    "CD8b": "CD8a",
    "CD197": "CD62L",
    "CD62L": "CD197",
    "TCRgd": "TCRVd2",
    "CD19": "CD20 CD22 CD79b CD268",
    "CD20": "CD19 CD22 CD79b CD268",
    "CD22": "CD19 CD20",
    "CD56": "CD335",
    "CD335": "CD56 NK1.1",
    "NK1.1": "CD335",
    "CD14": "CD64",
    "CD33": "CD64 CD11c",
    "CD123": "CD303",
    "CD303": "CD123",
    "CD1c": "FceRIa",
    "CD370": "XCR1",
    "XCR1": "CD370",
    "CD41": "CD42b CD61",
}


@lru_cache(maxsize=4)
def stand_ins(panel: tuple[str, ...]) -> list[list[int]]:
    """For each antibody, the positions of its other clones and then of its stand-ins, the best first."""
    others = {antigen_key(name): list(map(antigen_key, names.split())) for name, names in _STAND_INS.items()}
    antigens = list(map(antigen_key, panel))
    places = places_of(antigens)
    return [
        [i for key in (antigen, *others.get(antigen, ())) for i in places.get(key, ()) if panel[i] != name]
        for name, antigen in zip(panel, antigens, strict=True)
    ]
