"""Forms of a name that do not depend on case, punctuation or the program that saved it."""

import re
import unicodedata

_GREEK = str.maketrans("\u03b1\u03b2\u03b3\u03b4\u03b5\u03b6\u03ba\u03bb", "abgdezkl")
_SPELLED_OUT = re.compile("alpha|beta|gamma|delta|epsilon|zeta|kappa|lambda")


def as_seurat(name: str) -> str:
    """The name as Seurat stores it."""
    return name.replace("_", "-").replace("|", "-")


def words(name: str) -> list[str]:
    """The runs of letters and digits in lower case, with a Greek letter as its Latin initial."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(_GREEK)
    return re.findall(r"[^\W_]+", _SPELLED_OUT.sub(lambda letter: letter[0][0], folded))


def joined(parts: list[str]) -> str:
    """Words as one. Two numbers keep a dot between them, so that CD4-1 is not CD41."""
    return re.sub(r"(?<!\d)\.|\.(?!\d)", "", ".".join(parts))


def spelling(name: str) -> str:
    return joined(words(name))
