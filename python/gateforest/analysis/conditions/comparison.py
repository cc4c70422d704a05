"""How each subset differs between two conditions: in its features, and in its abundance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...classify.antibodies import DEAD, SUSPECT, check_antibodies
from ...classify.trust.verdicts import DOUBTFUL, SOUND
from ...data import PROTEIN, RNA, Cells
from ...data.normalised import Normalised
from ...data.screened import Screened
from ...diagnostics.shares import Share
from ...errors import GateforestError, listing, warn
from ...progress import Progress, silent
from ...reference.graph import repeatable
from ...reference.graph.features import shared_features
from ...tables import table
from ..panels import Groups
from .abundance import abundance_columns
from .design import LEAST_SAMPLES, Design
from .features import feature_table
from .profiles import Profiles
from .testing import LEAST_DIRECTIONS, limma

LEAST_CELLS = 10
"""A unit with under `LEAST_CELLS` cells of a subset has no say in that subset's features."""


@dataclass(frozen=True)
class Units:
    of_cell: np.ndarray
    """Each cell's unit, or -1 if it is in neither condition."""
    design: Design
    samples: tuple[str, ...]
    conditions: tuple[str, str]

    def described(self, unit: int) -> tuple[str, str, str]:
        """Its sample, condition and batch."""
        design = self.design
        batch = "" if design.batch is None else design.batch[unit]
        return self.samples[design.sample[unit]], self.conditions[int(design.treated[unit])], batch


@dataclass(frozen=True)
class Comparison:
    """Changes run from the first of `conditions` to the second."""

    conditions: tuple[str, str]
    paired: bool
    adjusted_for: tuple[str, ...]
    subsets: pd.DataFrame
    features: pd.DataFrame
    abundance: pd.DataFrame
    pseudobulk: pd.DataFrame
    pseudobulk_samples: pd.DataFrame

    def __repr__(self) -> str:
        first, second = self.conditions
        names = "subset of share_first share_second abundance_p_adjusted differential perturbation trust"
        shown = self.subsets[self.subsets["cells"] > 0][names.split()].dropna(axis=1, how="all")
        for column in shown.columns.intersection(["share_first", "share_second"]):
            shown[column] = shown[column].map("{:.1%}".format, na_action="ignore")
        if "differential" in shown:
            shown["differential"] = shown["differential"].astype("string").fillna("")
        shown = shown.rename(
            columns={"share_first": first, "share_second": second, "abundance_p_adjusted": "adjusted p"}
        )
        title = f"gateforest comparison of '{second}' with '{first}', {'' if self.paired else 'un'}paired"
        title += f", adjusted for {', '.join(self.adjusted_for)}" * bool(self.adjusted_for)
        return f"{title}\n{shown.to_string(index=False, na_rep='', float_format='{:.2g}'.format)}"


def compare(
    cells: Cells,
    groups: Groups,
    units: Units,
    shares: Sequence[Share],
    doubts: Mapping[str, str],
    progress: Progress = silent,
) -> Comparison:
    """`shares` are by unit. `doubts` has the batches in which each judged subset is doubtful."""
    design, data, (first, second) = units.design, Normalised(cells), units.conditions
    progress(f"Comparing '{second}' with '{first}': {design.sizes[1]} and {design.sizes[0]} samples")
    _require_testable(design, units.conditions)
    members = {name: groups.holds(name) & (units.of_cell >= 0) for name in groups.leaves}
    columns = {name: shared_features(data, name) for name in (RNA, PROTEIN) if name in cells.modalities}
    with repeatable(1):
        profiles = {name: list(_profiles(data, columns, mask, units)) for name, mask in members.items()}
        features = feature_table(profiles, _soup(data, columns, units), _failed_antibodies(cells, units))
        scores = {name: parts[0].perturbation() for name, parts in profiles.items() if parts}
    subsets = table("subset of cells:i", ((share.subset, share.of, share.cells.sum()) for share in shares))
    names, found = subsets["subset"], features.groupby("subset")["differential"]
    sizes = {name: len(parts[0].units) for name, parts in profiles.items() if parts}
    subsets["samples"], subsets["tested"] = (
        names.map(counts).fillna(0).astype(int) for counts in (sizes, found.size())
    )
    subsets["differential"] = names.map(found.sum()).astype("Int64")
    subsets = subsets.assign(
        perturbation=names.map(scores).astype(float), **abundance_columns(shares, design)
    )
    # A state is no surer than the subset that it is a share of.
    subsets["doubtful_in"] = names.where(names.isin(list(doubts)), subsets["of"]).map(dict(doubts))
    verdicts = {name: DOUBTFUL if batches else SOUND for name, batches in doubts.items()}
    subsets.insert(
        subsets.shape[1] - 1, "trust", names.where(names.isin(list(doubts)), subsets["of"]).map(verdicts)
    )
    features["trust"] = (
        features["subset"].map(verdicts).astype("str").mask(features["explained_by"] != "", DOUBTFUL)
    )
    if design.replicated and (thin := [name for name in members if name not in found.groups]):
        warn(
            f"No features of {listing(thin)} were tested: that needs {LEAST_CELLS} cells in each of "
            f"{LEAST_SAMPLES} samples of each condition, and in a batch that has both."
        )
    rows = (
        (share.subset, share.of, *units.described(unit), share.cells[unit], share.total[unit], value)
        for share in shares
        for unit, value in enumerate(share.shares)
    )
    abundance = table("subset of sample condition batch cells:i total:i share:f", rows)
    terms = tuple(
        name for name, matrix in design.terms.items() if name != "sample" and np.ptp(matrix, axis=0).any()
    )
    pseudobulk = _pseudobulk(profiles, {share.subset: share.cells for share in shares}, units)
    return Comparison(units.conditions, design.paired, terms, subsets, features, abundance, *pseudobulk)


def _soup(data: Normalised, columns: dict[str, np.ndarray], units: Units) -> np.ndarray | None:
    """Units by genes: the sums of all of a unit's cells."""
    if RNA not in columns or not len(columns[RNA]):
        return None
    rows = np.flatnonzero((units.of_cell >= 0) & data.present(RNA))
    everyone = Profiles(data, RNA, columns[RNA], rows, units.of_cell, units.design)
    if everyone.linear_sums is None:
        return None
    soup = np.zeros((len(units.design.sample), len(columns[RNA])))
    soup[everyone.units] = everyone.linear_sums
    return soup


def _failed_antibodies(cells: Cells, units: Units) -> np.ndarray:
    """The columns of those that are dead or suspect in any batch of the compared cells."""
    if PROTEIN not in cells.modalities:
        return np.empty(0, int)
    verdicts = check_antibodies(Screened(cells)).verdicts[np.unique(cells.batches.codes[units.of_cell >= 0])]
    return np.flatnonzero(np.isin(verdicts, [DEAD, SUSPECT]).any(axis=0))


def _require_testable(design: Design, conditions: tuple[str, str]) -> None:
    first, second = conditions
    if not design.replicated:
        warn(
            f"Nothing was tested: that needs {LEAST_SAMPLES} samples of each condition, and '{first}' has "
            f"{design.sizes[0]} and '{second}' {design.sizes[1]}. The perturbation score can't tell the "
            "condition from the sample."
        )
    elif design.confounded == ["batch"]:
        raise GateforestError(
            f"The condition can't be told apart from the batch: no batch holds both '{first}' and "
            f"'{second}', so any difference may come from staining or sequencing. Compare samples that were "
            "run together. If these were, set `batch` to the column that says so, or to false."
        )
    elif design.confounded:
        raise GateforestError(
            f"The condition can't be told apart from {listing(design.confounded)}, which alone or together "
            f"separate '{first}' from '{second}'. Leave out a covariate, or add samples that break the tie."
        )
    elif not design.testable:
        raise GateforestError(
            f"{len(design.sample)} samples are too few to adjust for {listing(design.terms)}. Leave out a "
            "covariate, or add samples."
        )
    else:
        limma()
        if len(design.sample) - np.linalg.matrix_rank(design.matrix) < LEAST_DIRECTIONS:
            warn(
                f"{len(design.sample)} samples show too little of how donors vary, so only very large "
                "changes can be found. Don't read a missing change as none."
            )


def _pseudobulk(
    profiles: dict[str, list[Profiles]], counts: dict[str, np.ndarray], units: Units
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Features by columns of one subset and unit, and what each such column is."""
    design, described, by_modality = units.design, {}, {}  # type: ignore[var-annotated]
    for subset, parts in profiles.items():
        for part in parts:
            for unit, values in zip(part.units.tolist(), part.pseudobulk, strict=True):
                *named, batch = subset, *units.described(unit)
                described[" | ".join(named)] = unit, (*named, batch, counts[subset][unit])
                by_modality.setdefault(part.name, (part, {}))[1][" | ".join(named)] = values
    tables = [table("modality feature", [])]
    for name, (part, columns) in by_modality.items():
        features = np.array(part.data.cells.modalities[name].features, dtype=object)[part.columns]
        tables.append(pd.DataFrame({"modality": name, "feature": features, **columns}))
    samples = table(
        "column subset sample condition batch cells:i", ((c, *row) for c, (_, row) in described.items())
    )
    for name, values in design.covariates.items():
        samples.insert(
            samples.shape[1], name, values[[unit for unit, _ in described.values()]], allow_duplicates=True
        )
    whole = pd.concat(tables[1:] or tables, ignore_index=True)
    return whole[["modality", "feature", *described]], samples


def _profiles(
    data: Normalised, columns: dict[str, np.ndarray], members: np.ndarray, units: Units
) -> Iterator[Profiles]:
    """Genes first. A modality needs cells of both conditions."""
    for name, own in columns.items():
        rows = np.flatnonzero(members & data.present(name))
        rows = rows[np.bincount(units.of_cell[rows])[units.of_cell[rows]] >= LEAST_CELLS]
        if len(own) and len(np.unique(units.design.treated[units.of_cell[rows]])) == 2:
            yield Profiles(data, name, own, rows, units.of_cell, units.design)
