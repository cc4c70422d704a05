"""The end of the report: settings, versions, and a methods paragraph that follows from them."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from ..classify import Model
from ..classify.gating.thresholds import ESTIMATED, HAND_SET
from ..classify.split_model import SplitModel
from ..data import PROTEIN, RNA
from ..diagnostics import Inspection
from ..diagnostics.view import count
from ..hierarchy import SplitOptions, marker_terms
from ..version import __version__
from .page import Section, folded, table, tag

REFERENCES = (
    "Caron DP et al. (2025). Multimodal hierarchical classification of CITE-seq data delineates immune cell "
    "states across lineages and tissues. Cell Reports Methods. doi:10.1016/j.crmeth.2024.100938",
    "Breiman L (2001). Random forests. Machine Learning 45, 5-32. doi:10.1023/A:1010933404324",
)


def settings(view: Inspection) -> Iterator[Section]:
    model = view.model
    run = {
        "seed": model.settings["seed"],
        "registration": model.settings["registration"],
        "values read": ", ".join(f"{name}: {values}" for name, values in model.settings["values"].items()),
        "training batches": ", ".join(model.settings["batches"]),
    }
    options = {name: asdict(s.options) for name, s in model.split_models.items()}
    by_split = pd.DataFrame(options, dtype=object).map(
        lambda v: ", ".join(v) if isinstance(v, tuple) else str(v)
    )
    versions = {**model.versions, "gateforest, for this report": __version__}
    yield Section(
        "Settings and versions",
        [
            table(pd.DataFrame({"setting": list(run), "value": list(map(str, run.values()))})),
            folded(
                "Options of each split", table(by_split.reset_index(names="option", allow_duplicates=True))
            ),
            folded("The hierarchy file", tag("pre", model.hierarchy.to_text())),
            table(pd.DataFrame({"software": list(versions), "version": list(versions.values())})),
        ],
    )


def methods(view: Inspection) -> Iterator[Section]:
    cited = REFERENCES[: 1 + any(split.learner for split in view.model.split_models.values())]
    yield Section("Methods", [tag("p", methods_text(view)), tag("ol", *(tag("li", text) for text in cited))])


def methods_text(view: Inspection) -> str:
    model = view.model
    sentences = [
        f"Cells were labelled with gateforest {model.versions['gateforest']} along a hierarchy of "
        f"{len(model.hierarchy.subsets)} subsets, by an approach adapted from MMoCHi [1].",
        *_hierarchy(model),
        *_values(model),
        *_gates(model),
        *_forests(model),
    ]
    if any(split.learner for split in model.split_models.values()) and not view.trained_here:
        sentences.append("The trained model was applied to these cells without retraining.")
    return " ".join(sentences)


def _hierarchy(model: Model) -> Iterator[str]:
    if adapted := model.settings.get("adapted"):
        yield f"The gates were those of {adapted['source']}, adapted to the panel."
        if adapted["passed_over"]:
            failed = "Antibodies that were dead or suspect in over a quarter of the cells"
            yield f"{failed} were passed over: {', '.join(adapted['passed_over'])}."
        if adapted["dropped"]:
            yield f"Terms that the data contradicted were dropped: {', '.join(adapted['dropped'])}."
    bare, subsets = model.settings["bare_modality"], model.hierarchy.subsets
    if names := [
        s.name for s in subsets if any((t.marker.modality or bare) == RNA for t in marker_terms(s.gate))
    ]:
        gates = "All gates" if len(names) == len(subsets) else f"The gates of {', '.join(names)}"
        if len(subsets) / 2 < len(names) < len(subsets):
            gates = f"All gates but those of {', '.join(s.name for s in subsets if s.name not in names)}"
        yield f"{gates} used genes, alone or beside antibodies."


def _values(model: Model) -> Iterator[str]:
    values, method = model.settings["values"], model.settings["registration"]
    for name, what, scale in (
        (RNA, "Gene", "log(1 + counts per 10,000)"),
        (PROTEIN, "Antibody", "log(1 + counts)"),
    ):
        if values.get(name) == "counts":
            yield f"{what} counts were transformed to {scale}."
        elif name in values:
            yield f"{what} values were supplied already normalised."
    if method != "none":
        yield (
            "In each batch, each antibody was warped monotonically so that its negative and positive "
            "landmarks, taken from the peaks of its density or inferred where it had none, lay at 1 and 3."
        )
        if method == "elastic" and len(model.settings["batches"]) > 1:
            yield "Any antibody without a positive peak was then aligned elastically between the batches."
        if by_hand := int(model.landmarks["hand_set"].sum()):
            pairs = len(model.landmarks)
            yield f"Landmarks were set manually for {by_hand} of the {pairs} antibody and batch pairs."


def _gates(model: Model) -> Iterator[str]:
    splits = list(model.split_models.values())
    if len(cuts := model.thresholds):
        by_hand = int((cuts["source"] == HAND_SET).sum())
        scope = "batch" if model.settings.get("gate_reader") else "split and batch"
        how = "set manually" if by_hand == len(cuts) else f"found for each {scope}"
        partly = f" ({by_hand} of the {len(cuts)} pairs were set manually)" * (0 < by_hand < len(cuts))
        yield f"A negative and a positive threshold for each marker were {how}{partly}."
    for marker, own in cuts[cuts["source"] == ESTIMATED].groupby("marker"):
        batches = count(own["batch"].nunique(), "batch", "batches")
        yield f"{marker} had failed to stain in {batches}, where it was estimated from the other antibodies."
    if names := ", ".join(model.states):
        yield f"States ({names}) were called by their gates, with one threshold on a gene in all batches."
    if gated := sum(split.options.method == "gate" for split in splits):
        yield f"At {gated} of the {len(splits)} splits, cells were assigned by the gates alone."
    if untrained := int((~model.splits["trained"]).sum()):
        where = f"At {untrained} of the {len(splits)} splits"
        yield f"{where} no forest could be trained, and cells kept the parent's label."


def _forests(model: Model) -> Iterator[str]:
    if not (splits := [split for split in model.split_models.values() if split.learner]):
        return
    options = [split.options for split in splits]

    def setting(name: str, form: str = "") -> str:
        values = sorted({getattr(own, name) for own in options})
        return " to ".join(format(value, form) for value in dict.fromkeys([values[0], values[-1]]))

    origins = {_examples(split, model) for split in splits}
    names = {RNA: "genes", PROTEIN: "antibodies"}
    seen = " and ".join(
        names.get(name, f"{name} features") for name in sorted(set(model.importances["modality"]))
    )
    where = "each split" if len(splits) == len(model.split_models) else f"{len(splits)} of the splits"
    yield f"At {where}, training examples were {' or '.join(sorted(origins))}."
    if model.doublets is not None:
        yield "Doublets of two top-level subsets were found with sums of cells, and left unlabelled."
    yield (
        f"A random forest [2] ({setting('trees')} trees; "
        f"seed {model.settings['seed']}) was trained on selected {seen}, and on linear projections of each "
        "modality that had enough of them."
    )
    yield from _switches(options)
    if any(own.hold_out for own in options):
        yield (
            f"Of the examples, {setting('hold_out', '.0%')} were held out, half to calibrate the forest's "
            "votes by isotonic regression and half for evaluation."
        )
    yield (
        f"A cell took the likeliest subset if its probability reached {setting('min_probability', 'g')}. "
        "Otherwise, or if it fitted no subset or lacked a needed feature, it kept the parent's label."
    )


def _examples(split: SplitModel, model: Model) -> str:
    if not split.uses_gates:
        return "cells with a given label"
    if not split.options.grow:
        return "cells that passed exactly one gate"
    if not model.settings.get("gate_reader"):  # a stored model must not be described as a newer one
        return "cells placed by a mixture model of their markers and other features, guided by the gates"
    return (
        "cells with their probability of each subset, which a neural network trained on simulated data gave "
        "them from the gates, their markers and other features"
    )


def _switches(options: list[SplitOptions]) -> Iterator[str]:
    for name, sentence in (
        ("clean", "Training cells were reweighted or dropped by their neighbours' agreement"),
        ("per_batch", "Trees were grown for each batch separately"),
        ("tune", "The forest's settings were tuned on held-out cells"),
    ):
        if used := sum(getattr(own, name) for own in options):
            yield sentence + ("." if used == len(options) else f" at {used} of these splits.")
