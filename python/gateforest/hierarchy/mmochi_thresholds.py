"""MMoCHi's thresholds table, as spreadsheets save it too, placed in a hierarchy."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import isclose
from typing import Any, NamedTuple

from ..errors import GateforestError, listing, warn
from ..names.matching import match_feature
from . import edits
from .document import Node
from .edits import adopt_scale
from .files import read_text
from .gates import Marker, marker_terms
from .mmochi import mmochi_marker
from .parser import number
from .tree import Tree

MAX_TABLE_CHARACTERS = 2_000_000
_COLUMNS = ("marker", "name", "batch", "minimum", "maximum")
_MISSING = ("", "NA", "N/A", "#N/A", "NaN", "nan", "None", "NULL", "null", "<NA>")


class Row(NamedTuple):
    line: int
    marker: str
    classification: str | None
    batch: str | None
    cuts: tuple[float, float]


def read_rows(table: Any) -> list[Row]:
    """The rows of a CSV file or of a DataFrame, whose marker, name and batch may be its index."""
    if hasattr(table, "to_csv"):
        text = table.to_csv()
    elif isinstance(table, str | os.PathLike):
        text = read_text(table, MAX_TABLE_CHARACTERS)
    else:
        raise GateforestError(f"Thresholds come as a path or a data frame, not {type(table).__name__}.")
    for delimiter in ",;\t":
        records = _records(text, delimiter)
        # This reads up to the header, past any title, and leaves the rest for the rows.
        if header := next(filter(None, (_header(cells) for _, cells in records)), None):
            rows = [_row(line, cells, header) for line, cells in records if _header(cells) != header]
            if not rows:
                raise GateforestError("The thresholds table has a header but no rows.")
            return _whole_batches(rows)
    raise GateforestError(f"A thresholds table needs one header with the columns {', '.join(_COLUMNS)}.")


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise GateforestError(f"Line {reader.line_num} of the thresholds is not CSV: {error}.") from None


def _header(cells: list[str]) -> list[str] | None:
    names = ["" if cell.startswith("Unnamed: ") else cell.lower() for cell in cells]
    if names[:4] == ["", "", "", "minimum"]:  # MMoCHi sometimes saves its index without names.
        names[:3] = _COLUMNS[:3]
    return names if all(names.count(column) == 1 for column in _COLUMNS) else None


def _row(line: int, cells: list[str], header: list[str]) -> Row:
    given = dict(zip(header, cells, strict=False))
    place = f"Line {line} of the thresholds"
    if any(cells[len(header) :]) or number(given.get("interactive", "")) not in (None, 0, 1):
        raise GateforestError(f"{place} has too many values. Between commas, numbers need decimal points.")
    if given.get("marker", "") in _MISSING:
        raise GateforestError(f"{place} names no marker. Fill it in, or remove the line.")
    values = [number(given.get(column, "").replace(",", ".")) for column in ("minimum", "maximum")]
    if values[0] is None or values[1] is None:
        raise GateforestError(
            f"{place} needs numbers for the minimum and maximum of '{given['marker']}', "
            f"not '{given.get('minimum', '')}' and '{given.get('maximum', '')}'."
        )
    name, batch = (
        None if given.get(column, "") in _MISSING else given[column] for column in ("name", "batch")
    )
    return Row(line, given["marker"], name, batch, (min(values[0], values[1]), max(values[0], values[1])))


def _whole_batches(rows: list[Row]) -> list[Row]:
    """pandas writes batch 1 as 1.0 when the column also has empty cells."""
    if all(row.batch is None or re.fullmatch(r"\d+\.0", row.batch) for row in rows):
        return [row._replace(batch=row.batch and row.batch.removesuffix(".0")) for row in rows]
    return rows


Place = tuple[str | None, str | None]
"""A split and a batch. None stands for all."""


def import_thresholds(
    top: Node,
    tree: Tree,
    table: Any,
    scale: str | None,
    splits: Mapping[str, str],
    genes: str | Sequence[str] | None,
) -> None:
    rows = _by_marker(read_rows(table), [genes] if isinstance(genes, str) else genes or ())
    gated = dict.fromkeys(term.marker for subset in tree.subsets for term in marker_terms(subset.gate))
    sources = {marker: source for marker in gated if (source := _source(marker, list(rows)))}
    unused = [marker for marker in rows if marker not in sources.values()]
    if genes is None:
        _refuse_possible_genes([marker for marker in gated if marker not in sources], unused)
    if not sources:
        raise GateforestError(
            f"No gate uses any of {listing(rows)}. Add the subsets, then import thresholds."
        )
    if any(marker.modality in (None, "prot") for marker in sources):
        if scale is None:
            raise GateforestError(
                "The table lacks the scale of its protein thresholds. Set 'scale' to \"registered\" "
                "if MMoCHi's data_key was 'landmark_protein', its default, or to \"cp1k\" for 'protein'."
            )
        adopt_scale(top, tree, scale)
    for marker, source in sources.items():
        for (split, batch), cuts in _cuts(rows[source], tree, splits):
            edits.set_thresholds(top, None if split is None else tree.split_path(split), marker, cuts, batch)
    if any(row.batch for source in sources.values() for row in rows[source]):
        edits.put(top, "absent_batches", "skip")  # one table often serves several data sets
    if unused:
        warn(f"No gate uses {listing(unused)}, so those thresholds were left out.")


def _by_marker(rows: list[Row], genes: Sequence[str]) -> dict[Marker, list[Row]]:
    grouped: dict[Marker, list[Row]] = {}
    for row in rows:
        try:
            marker, _ = mmochi_marker(row.marker)
        except GateforestError as error:
            raise GateforestError(f"Line {row.line} of the thresholds: {error}") from None
        if marker.modality is None and marker.name in genes:
            marker = Marker(marker.name, "rna")
        grouped.setdefault(marker, []).append(row)
    return grouped


def _source(marker: Marker, listed: list[Marker]) -> Marker | None:
    """The table's marker that stands for one in a gate."""
    modality = marker.modality or "prot"
    candidates = [other for other in listed if (other.modality or "prot") == modality]
    names = [other.name for other in candidates]
    match = match_feature(marker.name, names, kind="antibody" if modality == "prot" else "gene")
    found = [candidates[at] for at in match.positions]
    if len(found) > 1:
        raise GateforestError(f"The thresholds of {listing(found)} all fit {marker}. Keep the rows of one.")
    return found[0] if found else None


def _refuse_possible_genes(unset: list[Marker], unused: list[Marker]) -> None:
    """MMoCHi reads a bare name as a gene if the panel lacks that antibody, which the table doesn't show."""
    names = {marker.name.casefold() for marker in unset if marker.modality == "rna"}
    doubtful = [
        marker.name for marker in unused if marker.modality is None and marker.name.casefold() in names
    ]
    if doubtful:
        raise GateforestError(
            f"The gates use {listing(doubtful)} as genes, but without '_gex' the table may mean antibodies. "
            "List those that were genes in 'genes', or give an empty list if none was."
        )


def _split(row: Row, tree: Tree, splits: Mapping[str, str]) -> str | None:
    if row.classification is None:
        return None
    names = [split.name for split in tree.splits]
    split = splits.get(row.classification, row.classification)
    if split not in (*names, "All"):
        raise GateforestError(
            f"Line {row.line} of the thresholds is for '{split}', which is no split here. In 'splits', "
            f"map each classification to the subset that it divides: {listing(['All', *names[1:]], 30)}."
        )
    return split if split in names else tree.root.name


def _cuts(
    rows: list[Row], tree: Tree, splits: Mapping[str, str]
) -> Iterator[tuple[Place, tuple[float, ...]]]:
    """One marker's cuts in each place. The maximum of its `_hi` row is where bright starts."""
    plain: dict[Place, Row] = {}
    bright: dict[Place, Row] = {}
    for row in rows:
        placed = bright if mmochi_marker(row.marker)[1] else plain
        first = placed.setdefault((_split(row, tree, splits), row.batch), row)
        if not all(map(isclose, first.cuts, row.cuts, strict=True)):
            raise GateforestError(
                f"Lines {first.line} and {row.line} give different thresholds for '{row.marker}' "
                "in the same split and batch. Keep one."
            )
    # In MMoCHi a batch's row beats a split's, and in a hierarchy it must be within the split to do so.
    splits_set, batches_set = ([at[i] for at in plain | bright if at[1 - i] is None] for i in (0, 1))
    for place in dict.fromkeys(
        [*plain, *bright, *product(filter(None, splits_set), filter(None, batches_set))]
    ):
        low, high = _most_specific(plain, place), _most_specific(bright, place)
        if low is None:
            assert high is not None
            raise GateforestError(
                f"Line {high.line} gives '{high.marker}', but no row gives that marker's "
                "ordinary thresholds there. Add one, with '_lo' or no suffix."
            )
        yield place, low.cuts if high is None else (*low.cuts, high.cuts[1])


def _most_specific(rows: dict[Place, Row], place: Place) -> Row | None:
    split, batch = place
    return next((rows[at] for at in (place, (None, batch), (split, None), (None, None)) if at in rows), None)
