"""Where messages about a run go. Only the main thread sends them, because R may be listening."""

import sys
from collections.abc import Callable
from typing import Any

Progress = Callable[[str], object]


class Step(str):
    """A message that also says what share of the work is done. A bar shows it in place of the one before."""

    share: float

    def __new__(cls, text: str, share: float) -> Step:
        step = super().__new__(cls, text)
        step.share = share
        return step


DONE = Step("", 1.0)


def silent(message: str) -> None:
    """Drop the message."""


def to_stderr(message: str) -> None:
    if message:
        print(message, file=sys.stderr, flush=True)


def reporter(verbose: bool) -> Progress:
    """A bar in a terminal or a notebook, and plain lines in a log."""
    watched = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    return (_Bar() if watched else to_stderr) if verbose else silent


class _Bar:
    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, message: str) -> None:
        from tqdm import tqdm

        if not isinstance(message, Step):
            tqdm.write(message, file=sys.stderr)
            return
        if self._bar is None:
            self._bar = tqdm(
                total=1, leave=False, bar_format="{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"
            )
        self._bar.n = message.share
        self._bar.set_description_str(message)
        if message is DONE:
            self._bar.close()
            self._bar = None
