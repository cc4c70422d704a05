"""Transfer a reference's labels, protein and UMAP to cells, by their genes alone."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import tl
from ..reference import Reference
from ..workflows.reference import Names
from . import inputs, outputs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reference", type=Path, required=True, metavar="FILE", help="a reference saved from either language"
    )
    outputs.add_arguments(parser, key=None)
    inputs.add_arguments(parser)


def run(arguments: Namespace) -> None:
    outputs.require_free(arguments, inputs=[arguments.reference])
    reference = Reference.load(arguments.reference)
    data, shared = inputs.load(arguments)
    shared.pop("adt", None)  # it matters only to how several files are joined
    tl.map_query(data, reference, **shared)
    outputs.write(arguments, data, columns=Names(reference, arguments.key, "key").columns)
