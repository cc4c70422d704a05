"""Label cells with a model that was trained before."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import tl
from ..classify import Model
from . import inputs, outputs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, required=True, metavar="FILE", help="a model saved from either language"
    )
    outputs.add_arguments(parser, report=True)
    inputs.add_arguments(parser)


def run(arguments: Namespace) -> None:
    outputs.require_free(arguments, inputs=[arguments.model])
    model = Model.load(arguments.model)
    data, shared = inputs.load(arguments)
    tl.predict(data, model, **shared)
    outputs.write(arguments, data)
