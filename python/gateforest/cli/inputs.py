"""The arguments that say what to read, which every subcommand shares."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._files import read, read_backed

if TYPE_CHECKING:
    from ..io.scverse import Data

LARGEST_LOADED = 500_000_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="a Cell Ranger folder or .h5, .h5ad, .h5mu, .rds or an antibody table; several become batches",
    )
    group = parser.add_argument_group("what to read")
    for flag, metavar, kind, text in (
        ("--batch", "COLUMN", name_or_false, "the unit of staining, or false to pool"),
        ("--rna", "NAME", name_or_false, "where the genes are, or false to leave them out"),
        ("--adt", "NAME", name_or_false, "where the antibodies are, or false to leave them out"),
        ("--layer", "NAME", _by_modality, "the layer to read, or one for each modality: rna=counts,prot=dsb"),
        ("--input", "KIND", _by_modality, "counts or normalised, or one for each modality"),
    ):
        group.add_argument(flag, metavar=metavar, type=kind, help=text)
    group.add_argument(
        "--metadata",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a table's column that is no antibody",
    )
    group = parser.add_argument_group("how to run")
    group.add_argument("--threads", type=int, metavar="N", help="default: all that are available")
    group.add_argument("--quiet", action="store_true", help="print warnings and errors only")
    group.add_argument(
        "--strict", action="store_true", help="exit with 5 after a warning; results are still written"
    )


def stays_on_disk(arguments: Namespace) -> bool:
    """Whether the one input is read in blocks. A small file is quicker to load, and mapping loads any."""
    from ..io.stored.opening import is_zarr

    path, *others = arguments.paths
    if others or "reference" in arguments:
        return False
    is_hdf5 = path.suffix.casefold() in (".h5ad", ".h5mu") and path.is_file()
    return is_zarr(path) or (is_hdf5 and path.stat().st_size > LARGEST_LOADED)


def load(arguments: Namespace, columns: Iterable[object] = ()) -> tuple[Data, dict[str, Any]]:
    """The data, and the arguments that any tool takes with it. `columns` name metadata of the cells."""
    from ..io.files.opening import open_file

    where = {name: getattr(arguments, name) for name in ("rna", "adt", "layer", "input")}
    metadata = [name for name in (arguments.batch, *arguments.metadata, *columns) if isinstance(name, str)]
    if stays_on_disk(arguments):
        data = read_backed(arguments.paths[0])
    elif len(arguments.paths) == 1:
        data = open_file(arguments.paths[0], metadata)  # in its own layout, which the annotated copy keeps
    else:
        data = read(arguments.paths, metadata=metadata, **where)
        where = {name: False for name in ("rna", "adt") if where[name] is False} | {"input": arguments.input}
    running = {"batch": arguments.batch, "threads": arguments.threads, "verbose": not arguments.quiet}
    return data, where | running | {"key_added": arguments.key, "overwrite": arguments.overwrite}


def name_or_false(text: str) -> str | bool:
    return False if text.casefold() == "false" else text


def _by_modality(text: str) -> str | dict[str, str]:
    if "=" not in text:
        return text
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(name and value for name, _, value in pairs):
        raise ArgumentTypeError(f"expected one value, or pairs such as rna=a,prot=b, not '{text}'")
    return {name.strip(): value.strip() for name, _, value in pairs}
