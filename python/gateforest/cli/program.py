"""Choosing a subcommand, and turning its outcome into an exit code."""

import argparse
import atexit
import gc
import os
import re
import warnings
from collections.abc import Sequence

from ..errors import CannotWrite, GateforestError, GateforestWarning
from ..language import FILE, speaking
from ..progress import to_stderr
from ..version import __version__
from .commands import COMMANDS

# Python exits with 1 on a bug, and argparse with 2 on wrong usage.
BAD_INPUT, CANNOT_WRITE, WARNED, INTERRUPTED = 3, 4, 5, 130
_EXIT_CODES = (
    f"exit codes: 0 done; 2 wrong usage; {BAD_INPUT} a mistake in the data, hierarchy, model, reference or "
    f"options; {CANNOT_WRITE} the results could not be written; {WARNED} done with warnings, under --strict"
)

GARBAGE = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    warned = []
    if (
        argv is None
    ):  # the process is ours, and collecting among the libraries' objects takes a tenth of a run
        gc.set_threshold(GARBAGE)
        atexit.register(gc.freeze)

    def show(message: Warning | str, category: type[Warning], *place: object) -> None:
        warned.append(issubclass(category, GateforestWarning))
        to_stderr(f"gateforest: warning: {message}")

    with warnings.catch_warnings(), speaking(FILE):
        warnings.simplefilter("always", GateforestWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        try:
            COMMANDS[arguments.command][1](arguments)
        except GateforestError as error:
            to_stderr(f"gateforest: error: {_with_flags(str(error), arguments)}")
            if isinstance(error, CannotWrite) and argv is None:
                os._exit(CANNOT_WRITE)  # HDF5 crashes a usual exit over the files that it could not close
            return CANNOT_WRITE if isinstance(error, CannotWrite) else BAD_INPUT
        except OSError as error:
            to_stderr(f"gateforest: error: cannot write the results: {error}")
            return CANNOT_WRITE
        except KeyboardInterrupt:
            to_stderr("gateforest: interrupted")
            return INTERRUPTED
    return WARNED if arguments.strict and any(warned) else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gateforest",
        description="Label cell types in CITE-seq data from marker gates.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"gateforest {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (add_arguments, run) in COMMANDS.items():
        summary = run.__doc__
        add_arguments(commands.add_parser(name, help=summary, description=summary, epilog=_EXIT_CODES))
    return parser


def _with_flags(message: str, arguments: argparse.Namespace) -> str:
    """The core's messages name Python's arguments."""
    message = message.replace("`key_added`", "`key`")
    return re.sub(r"`(\w+)`", lambda found: f"--{found[1]}" if found[1] in arguments else found[0], message)
