"""Train on the data's own gated cells, and label all of them."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from .. import tl
from ..hierarchy import Hierarchy
from ..workflows.classify import checked_settings
from . import inputs, outputs

MODEL = "model.gateforest"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--hierarchy", required=True, metavar="FILE", help="a hierarchy file, or a preset's name"
    )
    outputs.add_arguments(parser, report=True)
    inputs.add_arguments(parser)
    group = parser.add_argument_group("how to train")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    group.add_argument("--labels", metavar="COLUMN", help="train from these labels in place of the gates")
    group.add_argument("--external", metavar="COLUMN", help="hold out the cells for which this is true")
    group.add_argument("--branch", metavar="SUBSET", help="rerun only this branch of an annotated object")
    group.add_argument(
        "--registration", default="landmark", metavar="METHOD", help="landmark, elastic or none"
    )
    group.add_argument(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of every split, such as trees=300 or modalities=rna; may be repeated",
    )


def run(arguments: Namespace) -> None:
    outputs.require_free(arguments, [MODEL], inputs=[Path(arguments.hierarchy)])
    settings = {
        name: getattr(arguments, name) for name in ("seed", "labels", "external", "branch", "registration")
    }
    # Mistakes that need no data are found before it is read.
    hierarchy = Hierarchy.load(arguments.hierarchy)
    options = checked_settings(arguments.seed, arguments.registration, options=dict(arguments.option))[
        "options"
    ]
    data, shared = inputs.load(arguments, [arguments.labels, arguments.external])
    model = tl.classify(data, hierarchy, **shared, **settings, **options)
    outputs.write(arguments, data, {MODEL: model.save})


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, such as trees=300, not '{text}'")
    if name in ("modalities", "features"):
        return name, [part.strip() for part in value.split(",")]
    try:
        return name, json.loads(value.casefold())
    except ValueError:
        return name, value
