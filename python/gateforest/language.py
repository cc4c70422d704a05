"""An edit of a gate as a line to paste, in the language that the user is working in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

PYTHON, R, FILE = "Python", "R", "file"
"""`FILE` is for users of the command line and the app, who edit the hierarchy's text."""
_CURRENT = ContextVar("language", default=PYTHON)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    with _CURRENT.set(language):
        yield


def edit_line(subset: str, gate: str, parent: str | None = None) -> str:
    """Sets the subset's gate, or with a `parent` adds the subset below it."""
    name, text, above = (json.dumps(part, ensure_ascii=False) for part in (subset, gate, parent))
    if _CURRENT.get() == FILE:
        where = f"the gate of '{subset}' becomes" if parent is None else f"add '{subset}' below '{parent}' as"
        return f"{where} {gate}"
    arguments = f"{name}, {text}"
    if _CURRENT.get() == R:
        call = (
            f"SetGate(hierarchy, {arguments})"
            if parent is None
            else f"AddSubset(hierarchy, {arguments}, parent = {above})"
        )
        return f"hierarchy <- {call}"
    call = f"set_gate({arguments})" if parent is None else f"add_subset({arguments}, parent={above})"
    return f"hierarchy = hierarchy.{call}"


def suggest_call() -> str:
    """In brackets, to follow the advice to ask for edits."""
    return {PYTHON: " (gf.tl.suggest)", R: " (SuggestGates)", FILE: ""}[_CURRENT.get()]
