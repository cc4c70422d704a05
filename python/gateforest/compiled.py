"""Compiling loops. Importing this loads numba, so import its users lazily."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Without the GIL, so that a thread pool can run it. R's forked workers die after an OpenMP kernel."""
    # Python's error model tests every divisor, which keeps a loop from being vectorised.
    jit = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # no folder is writable, as in some containers
        return jit()(function)


def compiled_sum(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets the compiler add several terms at a time. The order is still the same on every call."""
    return compiled(function, fastmath={"reassoc"})
