"""A verdict on each antibody in each batch, with its reason and the markers that could stand in."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...data import PROTEIN, RNA
from ...data.channels import Channels
from ...data.normalised import Normalised
from ...data.screened import Screened
from ...hierarchy import Marker
from ...names.antibodies import antigen_key, genes_of, is_control, is_isotype
from ...names.matching import match_feature
from ...names.stand_ins import stand_ins
from ...tables import Row, table
from ..registration import Registration
from ..registration.axis import PEAK_WIDTH
from ..registration.landmarks import MIN_CELLS
from .evidence import Evidence, Expected
from .sample import Sample

WORKS, FAINT, DEAD, NO_POSITIVES, SUSPECT = VERDICTS = ("works", "faint", "dead", "no positives", "suspect")
COLUMNS = "antibody batch verdict contrast:f reason instead"
SAMPLE_CELLS, MIN_SAMPLE_OF_A_BATCH, MAX_SAMPLE_OF_A_BATCH = 12_000, 1500, 4000
MIN_BATCH_SIZE = 2 * MIN_CELLS
CLEAR_CONTRAST = 1.0
"""Positives that lie less far above the negatives overlap them much."""
UNSTAINED, STRONG = 1 / 6, 1 / 2
"""Shares of the batch's brightness: cells below the first are unstained, and a contrast from the second is
no mere trace."""
LOST = 1 / 3
"""The share of its contrast in other batches below which an antibody has failed."""
LARGE_PANEL, UNSUPPORTED = 15, 1 / 8
"""Among this many antibodies, some other one follows any real marker by this share of its contrast."""
WELL_PREDICTED = 0.5
"""To vouch for an antibody, a small panel must explain this share of its variance, and a large one half."""
FAINT_BATCH = 0.65
"""A batch is faint if its antibodies have this share of their contrast in the usual other batch."""
_ISOFORMS = {"PTPRC"}  # every leukocyte has the gene, whichever CD45 it makes


@dataclass(frozen=True)
class Antibodies:
    """Arrays are batches by antibodies. An antibody that is not in a batch's panel has the verdict ""."""

    names: list[str]
    batches: tuple[str, ...]
    measured: np.ndarray
    verdicts: np.ndarray
    contrast: np.ndarray
    """From the negative to the positive cells, as a natural logarithm."""
    reasons: np.ndarray
    genes: np.ndarray
    """A gene of the antigen, where that marks some of the batch's cells."""

    def instead(self, column: int, batches: list[int] | None = None) -> list[Marker]:
        """The antibodies and then the gene that could stand in, in each of these batches or else in all."""
        batches = np.flatnonzero(self.verdicts[:, column] != "").tolist() if batches is None else batches
        works = (self.verdicts[batches] == WORKS).all(axis=0)
        found = [Marker(self.names[i]) for i in stand_ins(tuple(self.names))[column] if works[i]]
        genes = list(filter(None, self.genes[batches, column]))
        return found + [Marker(gene, RNA) for gene in genes[:1]]

    def best_clones(self, antibody: str) -> list[str | None]:
        """For each batch, the clearest antibody to an antigen. Empty unless some batch has a choice."""
        columns = [i for i, name in enumerate(self.names) if antigen_key(name) == antigen_key(antibody)]
        if self.measured[:, columns].sum(axis=1).max() < 2:
            return []
        contrast = self.contrast.sum(axis=0) / np.maximum(self.measured.sum(axis=0), 1)
        nameable = [i for i in columns if self.names.count(self.names[i]) == 1]
        ranked = sorted(nameable, key=lambda i: (-contrast[i], self.names[i]))
        return [next((self.names[i] for i in ranked if has[i]), None) for has in self.measured]

    @cached_property
    def faint_batches(self) -> list[int]:
        """Those in which the whole panel is fainter than in the others."""
        contrast = pd.DataFrame(np.where(np.isin(self.verdicts, [WORKS, FAINT]), self.contrast, np.nan))

        def is_faint(batch: int) -> bool:
            usual = contrast.drop(batch).median()
            shares = (contrast.iloc[batch] / usual)[usual > CLEAR_CONTRAST].dropna()
            return len(shares) >= 3 and shares.median() < FAINT_BATCH

        return list(filter(is_faint, np.flatnonzero((self.verdicts == FAINT).any(axis=1)).tolist()))

    def table(self) -> pd.DataFrame:
        def rows() -> Iterator[Row]:
            for column, batch in np.argwhere(self.verdicts.T != "").tolist():
                verdict, widths = (
                    self.verdicts[batch, column],
                    round(self.contrast[batch, column] / PEAK_WIDTH, 1),
                )
                instead = self.instead(column, [batch]) if verdict in (FAINT, DEAD, SUSPECT) else []
                named = self.names[column], self.batches[batch]
                yield *named, verdict, widths, self.reasons[batch, column], ", ".join(map(str, instead))

        return table(COLUMNS, rows())


def check_antibodies(data: Normalised) -> Antibodies:
    """It rests on no hierarchy, so a preset, its run and every edit share one result."""
    assert isinstance(data, Screened)
    return data.recalled(partial(_checked, data), "antibodies")


def _checked(data: Screened) -> Antibodies:
    stains = Registration(Channels(data, {}, data.cells.batches.names, PROTEIN), None, fitted=data.usable)
    all_genes = data.cells.modalities[RNA].features if RNA in data.cells.modalities else []
    genes = [_columns_of_genes(name, all_genes) for name in stains.features]
    samples, sample_of_batch, small_samples = _samples(data)

    def measured(rows: np.ndarray) -> Evidence:
        return Evidence.of(Sample.of(data, rows, genes), stains, int(np.bincount(data.batch[rows]).argmax()))

    evidence = data.side_by_side(measured, samples)
    in_panel = data.in_panel(PROTEIN)
    verdicts, reasons = np.full((2, *in_panel.shape), "", dtype=object)
    contrast, marking = np.zeros(in_panel.shape), np.full(in_panel.shape, "", dtype=object)
    judges = [
        _Judge(one, stains, *elsewhere) for one, elsewhere in zip(evidence, _elsewhere(evidence), strict=True)
    ]
    for batch, number in enumerate(sample_of_batch):
        is_pooled = number >= 0 and (data.batch[samples[number]] != batch).any()
        for column in np.flatnonzero(in_panel[batch]).tolist():
            if batch in data.failed:
                verdict, reason = DEAD, "the batch holds unbound antibody only"
            elif number < 0:
                verdict, reason = NO_POSITIVES, "no cell of the batch has antibody counts"
            else:
                is_constant = not data.measured(PROTEIN)[batch, column]
                judge = judges[number]
                if batch in small_samples:
                    alone = judges[small_samples[batch]]
                    judge = alone if alone.verdict(column, is_constant)[0] == DEAD else judge
                verdict, reason = judge.verdict(column, is_constant)
                if is_pooled and judge is judges[number]:
                    reason += ", over all batches (this one is too small to judge alone)"
                contrast[batch, column] = judge.contrast[column] * (not is_constant)
                if not np.isnan(evidence[number].by_gene.rise[column]):
                    marking[batch, column] = all_genes[genes[column][0]]
            verdicts[batch, column], reasons[batch, column] = verdict, reason
    _name_digestion(stains.features, verdicts, contrast, reasons)
    return Antibodies(
        stains.features,
        data.cells.batches.names,
        data.measured(PROTEIN),
        verdicts,
        contrast,
        reasons,
        marking,
    )


def _name_digestion(
    names: list[str], verdicts: np.ndarray, contrast: np.ndarray, reasons: np.ndarray
) -> None:
    """Enzymes that dissociate tissue cut CD4 and CD8 off T cells, nearly all of which have one of the two."""
    share = contrast / np.maximum(contrast.max(axis=0), CLEAR_CONTRAST)
    works_somewhere, antigens = (verdicts == WORKS).any(axis=0), np.array(list(map(antigen_key, names)))
    is_lost = np.isin(verdicts, [DEAD, FAINT, NO_POSITIVES]) & (share < STRONG) & works_somewhere
    cd3, cd5, cd4, cd8 = (antigens == antigen_key(name) for name in ("CD3", "CD5", "CD4", "CD8"))
    has_t_cells = ((verdicts == WORKS) & (share >= FAINT_BATCH))[:, cd3 | cd5].any(axis=1)
    is_digested = has_t_cells & is_lost[:, cd4].any(axis=1) & is_lost[:, cd8].any(axis=1)
    stripped = is_lost & is_digested[:, None] & (cd4 | cd8)
    verdicts[stripped & (verdicts == NO_POSITIVES)] = DEAD
    reasons[stripped] = "the T cells have lost both CD4 and CD8, as after digestion with enzymes"


def _columns_of_genes(antibody: str, features: list[str]) -> np.ndarray:
    symbols = [gene for gene in genes_of(antibody) if gene not in _ISOFORMS and features]
    return np.array(
        [at for gene in symbols for at in match_feature(gene, features, kind="gene").positions], int
    )


def _samples(data: Screened) -> tuple[list[np.ndarray], np.ndarray, dict[int, int]]:
    """Rows in a random order that rests on their values, and each batch's sample, or -1 if it has no cell.

    Batches that are too small to judge share one sample of all cells. Some have enough cells to show that an
    antibody is dead, and the last result gives a second sample for those.
    """
    rows = np.flatnonzero(data.present(PROTEIN) & ~data.empty)
    is_standard, batches = data.standard[rows], len(data.cells.batches)
    # External cells shape no verdict on another batch's, but a batch of nothing else needs them for its own.
    rows = rows[is_standard | ~np.isin(data.batch[rows], data.batch[rows[is_standard]])]
    rows = rows[np.argsort(data.scattered(rows, [data.antibody_squares[rows]]))]
    sizes = np.bincount(data.batch[rows], minlength=batches)
    large = np.flatnonzero(sizes >= MIN_BATCH_SIZE)
    most = np.clip(SAMPLE_CELLS // max(len(large), 1), MIN_SAMPLE_OF_A_BATCH, MAX_SAMPLE_OF_A_BATCH)
    samples = [rows[data.batch[rows] == batch][:most] for batch in large]
    pooled = len(samples)
    samples += [rows[:most]] if ((sizes > 0) & (sizes < MIN_BATCH_SIZE)).any() else []
    sample_of_batch = np.where(sizes > 0, pooled, -1)
    sample_of_batch[large] = np.arange(len(large))
    small = np.flatnonzero((sizes >= MIN_CELLS) & (sizes < MIN_BATCH_SIZE) & (sizes < len(rows))).tolist()
    small_samples = {batch: len(samples) + number for number, batch in enumerate(small)}
    return samples + [rows[data.batch[rows] == batch] for batch in small], sample_of_batch, small_samples


def _elsewhere(evidence: list[Evidence]) -> Iterator[tuple[Expected, np.ndarray]]:
    """For each batch: the cells that the other batches expect to be positive, and the contrast to expect."""

    def contribution(batch: Evidence) -> list[np.ndarray]:
        """Zero for the antibodies that the batch can't vouch for."""
        explained = WELL_PREDICTED / (2 if batch.panel_size >= LARGE_PANEL else 1)
        threshold, rise = batch.lesson()
        vouches = (rise >= CLEAR_CONTRAST) & (batch.explained >= explained) & batch.is_common
        vouches &= len(batch.sample.values) >= MIN_BATCH_SIZE
        levels = np.array([rise, threshold, np.full(len(rise), batch.brightness)])
        weights = batch.sample.weights.mean(axis=0)[:, : len(vouches)]
        return [vouches.astype(int), weights * vouches, levels * vouches]

    contributions = list(map(contribution, evidence))
    totals = [sum(parts) for parts in zip(*contributions, strict=True)]
    for batch, of_batch in zip(evidence, contributions, strict=True):
        vouching, weights, levels = (total - part for total, part in zip(totals, of_batch, strict=True))
        rise, threshold, brightness = levels / np.maximum(vouching, 1) * (vouching > 0)
        # A fainter batch is expected to be fainter in each antibody.
        scale = batch.brightness / np.maximum(brightness, batch.brightness + 1e-6)
        weights = (weights / np.maximum(vouching, 1)).astype(np.float32)
        yield batch.by_other_batches(weights, scale * threshold), scale * rise


class _Witness(NamedTuple):
    """Something that shows which cells should be positive for one antibody."""

    cells: str
    """Words for those cells."""
    rise: float
    error: float
    needed: float
    """They count as stained from this rise."""
    trace: float
    """If they are unstained, an antibody with less contrast than this is dead."""
    can_accuse: bool
    """Whether it is sure enough to call an antibody with more contrast suspect."""


class _Judge:
    """For the antibodies of one batch."""

    def __init__(
        self, evidence: Evidence, stains: Registration, by_batches: Expected, usual: np.ndarray
    ) -> None:
        self.evidence, self.contrast, self.by_batches, self.usual = (
            evidence,
            evidence.contrast,
            by_batches,
            usual,
        )
        self.names, self.is_counts = stains.features, stains.counts
        self.strong = np.clip(STRONG * evidence.brightness, CLEAR_CONTRAST, 1.5 * CLEAR_CONTRAST)
        self.unstained = np.clip(
            UNSTAINED * evidence.brightness, evidence.least_contrast / 2, 2 / 3 * CLEAR_CONTRAST
        )
        self.stand_in = [
            next((i for i in others if self.contrast[i] >= self.strong), -1)
            for others in stand_ins(tuple(self.names))
        ]
        self.by_stand_in = evidence.by_stand_in(np.array(self.stand_in))
        self.is_large_panel = evidence.panel_size >= LARGE_PANEL

    def witnesses(self, column: int) -> list[_Witness]:
        """Those that have something to say, the best first."""
        kinds: list[Any] = [
            (
                "that have its gene",
                self.evidence.by_gene,
                self.unstained,
                self.strong,
                not self.evidence.follows_its_gene[column],
            ),
            (
                f"that have {self.names[self.stand_in[column]]}",
                self.by_stand_in,
                self.unstained,
                CLEAR_CONTRAST,
                False,
            ),
            (
                "of the kind that it stains in other batches",
                self.by_batches,
                LOST * self.usual[column],
                CLEAR_CONTRAST,
                self.is_large_panel,
            ),
        ]
        found = [
            _Witness(cells, rise[column], error[column], *bounds) for cells, (rise, error), *bounds in kinds
        ]
        return [witness for witness in found if not np.isnan(witness.rise)]

    def verdict(self, column: int, is_constant: bool) -> tuple[str, str]:
        evidence, name, contrast = self.evidence, self.names[column], self.contrast[column]
        witnesses = self.witnesses(column)
        if is_constant:
            what = "it is all zero or constant"
            return (
                (DEAD, f"{what}, even on the cells {witnesses[0].cells}")
                if witnesses
                else (NO_POSITIVES, what)
            )
        for witness in witnesses:
            highest = witness.rise + witness.error
            if highest < witness.needed and contrast < witness.trace:
                return DEAD, f"it hardly stains the cells {witness.cells}"
            if witness.rise < witness.needed and highest < 2 * UNSUPPORTED * contrast and witness.can_accuse:
                return SUSPECT, f"it stains other cells than those {witness.cells}, as if it were mislabelled"
            if witness.rise >= witness.needed:
                break
        if is_isotype(name):
            if contrast >= self.strong:
                return SUSPECT, "it is a control, and yet stains some cells"
            return NO_POSITIVES, "it is a control, and stains no cell"
        is_confirmed = any(witness.rise - witness.error >= witness.needed for witness in witnesses)
        is_alone = evidence.supported[column] < UNSUPPORTED * contrast and evidence.is_common[column]
        if (
            contrast >= CLEAR_CONTRAST
            and is_alone
            and self.is_large_panel
            and not (is_confirmed or is_control(name))
        ):
            return SUSPECT, f"no other feature marks the cells that are positive for {name}"
        fold = f"{np.exp(contrast):.{0 if contrast > 2 else 1}f} times as bright as the rest"
        if contrast >= CLEAR_CONTRAST:
            return WORKS, f"its positive cells are {fold if self.is_counts else 'clear of the rest'}"
        if evidence.is_everywhere[column]:
            return WORKS, "nearly all cells are positive"
        if contrast >= evidence.least_contrast or is_confirmed:
            return FAINT, f"its positive cells {f'are only {fold}' if self.is_counts else 'overlap the rest'}"
        return NO_POSITIVES, "no cells stand out, and nothing shows that some should"
