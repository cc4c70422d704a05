"""The error and the warning that users catch."""

import difflib
import inspect
import warnings
from collections.abc import Iterable


class GateforestError(ValueError):
    """A mistake in the user's data, hierarchy or call. The message names the cause and the fix."""


class CannotWrite(GateforestError):
    """The results are sound, and the disk would not take them."""


class GateforestWarning(UserWarning):
    """The run finished, but part of its result deserves a look."""


def warn(message: str) -> None:
    """It points at the user's own line, however deep in the package it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GateforestWarning, stacklevel=level)


def listing(names: Iterable[object], most: int = 10) -> str:
    """Quoted names for a message, cut short when there are many."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence with the choices closest to a mistyped name, or nothing."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), folded, n=3)
    return f" Did you mean {' or '.join(repr(folded[c]) for c in close)}?" if close else ""
