"""The subcommands. Each has a function that adds its arguments, and one that runs it."""

import json
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from .. import tl
from .._app import launch_app
from ..classify import Model
from ..hierarchy import Hierarchy
from ..reference import Reference
from ..workflows.classify import checked_settings
from ..workflows.reference import Names
from . import inputs, outputs

MODEL = "model.gateforest"


def _classify_arguments(parser: ArgumentParser) -> None:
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


def _classify(arguments: Namespace) -> None:
    """Learn the subsets from the gates, and label all cells."""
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


def _predict_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, required=True, metavar="FILE", help="a model saved from either language"
    )
    outputs.add_arguments(parser, report=True)
    inputs.add_arguments(parser)


def _predict(arguments: Namespace) -> None:
    """Label cells with a model that was trained before."""
    outputs.require_free(arguments, inputs=[arguments.model])
    model = Model.load(arguments.model)
    data, shared = inputs.load(arguments)
    tl.predict(data, model, **shared)
    outputs.write(arguments, data)


def _map_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reference", type=Path, required=True, metavar="FILE", help="a reference saved from either language"
    )
    outputs.add_arguments(parser, key=None)
    inputs.add_arguments(parser)


def _map(arguments: Namespace) -> None:
    """Transfer a reference's labels, protein and UMAP to cells, by their genes alone."""
    outputs.require_free(arguments, inputs=[arguments.reference])
    reference = Reference.load(arguments.reference)
    data, shared = inputs.load(arguments)
    shared.pop("adt", None)  # it matters only to how several files are joined
    tl.map_query(data, reference, **shared)
    outputs.write(arguments, data, columns=Names(reference, arguments.key, "key").columns)


def _app_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA", help="cells to start with")
    parser.add_argument("--hierarchy", metavar="FILE", help="a hierarchy file, or a preset's name")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="a reference to map cells onto")
    parser.add_argument(
        "--batch", type=inputs.name_or_false, metavar="COLUMN", help="the unit of staining, or false to pool"
    )
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1; by default a free one")
    parser.add_argument("--no-browser", dest="browse", action="store_false", help="only print the address")
    parser.set_defaults(strict=False)


def _app(arguments: Namespace) -> None:
    """Upload, gate, classify, map and download in the browser."""
    for name in ("SIGTERM", "SIGHUP"):  # so that the uploads are deleted then too
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    settings = {name: getattr(arguments, name) for name in ("batch", "port", "browse")}
    launch_app(arguments.data, arguments.hierarchy, arguments.reference, **settings)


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


COMMANDS = {
    "classify": (_classify_arguments, _classify),
    "predict": (_predict_arguments, _predict),
    "map": (_map_arguments, _map),
    "app": (_app_arguments, _app),
}
