"""The verdicts as users meet them: a table of subsets and batches, and one finding for each cause."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...errors import listing, warn
from ...hierarchy import Hierarchy
from ...language import edit_line, suggest_call
from ...progress import Progress
from ...tables import Row, table
from .faults import ASK_FOR_EDITS, CONTRADICTED, FAILED_ANTIBODY, FAINT_BATCH, LOST_SUBSET
from .left_over import FEW_CELLS, SLIGHT_SHARE
from .verdicts import ABSENT, DOUBTFUL, SOUND, UNTESTED

WARNING, NOTE = "warning", "note"
MOST_SHOWN = 5
CAUSES = ("Failed stain", FAILED_ANTIBODY, CONTRADICTED, FAINT_BATCH)
"""Faults of the staining. They come before the findings that they may explain."""
_ALWAYS = (*CAUSES, LOST_SUBSET, "Vanished subset", "Unassigned cells", "Unassigned droplets", "Unmeasured")
"""Warnings however many worse ones there are."""
_BY_MARKER = (
    "Weak marker",
    "Unsupported marker",
    "Unmeasured",
    "Failed stain",
    FAILED_ANTIBODY,
    CONTRADICTED,
    "Vanished subset",
)
_BY_SPLIT = ("Unassigned cells", "Untrained split", "Overlapping gates", "Batch difference")


def trust_table(judged: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    """A subset is no surer than its parent, and is absent where that is."""
    rows: dict[tuple[str, str], Row] = {}
    for row in judged[judged["subset"] != ""].itertuples():
        verdict, reason, advice = row.verdict, row.reason, advice_of(row)
        above = rows.get((row.node, row.batch), (0, SOUND))[1]
        if (above == DOUBTFUL and verdict != DOUBTFUL) or (above == ABSENT and not row.cells):
            verdict, reason, advice = (
                above,
                f"its parent '{row.node}' is {above}",
                rows[row.node, row.batch][3],
            )
        rows[row.subset, row.batch] = row.cells, verdict, reason, advice
    order = {subset.name: i for i, subset in enumerate(hierarchy.subsets)}
    found = sorted(((*key, *parts) for key, parts in rows.items()), key=lambda row: order[row[0]])
    return table("subset batch cells:i verdict reason advice", found)


def advice_of(row: Any) -> str:
    """Of a row of the stored table, with its edit as a line to paste."""
    advice = row.advice.replace(ASK_FOR_EDITS, f"{ASK_FOR_EDITS}{suggest_call()}")
    return f"{advice.removesuffix('.')}: {edit_line(row.subset, row.edit)}" if row.edit else advice


def findings(judged: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    """Warnings come first. Among them, lost subsets lead, then the `CAUSES`, and then most cells at stake."""
    found = table("severity topic node cells:i message", _by_cause(judged, hierarchy))
    found["urgency"] = pd.Index([*reversed(CAUSES), LOST_SUBSET]).get_indexer(found["topic"])
    order = ["severity", "urgency", "cells"]
    return found.sort_values(order, ascending=False, kind="stable", ignore_index=True).drop(columns="urgency")


def worst(found: pd.DataFrame) -> pd.Series:
    """Which of the findings to open with."""
    return (found.index < MOST_SHOWN) | (found["topic"].isin(_ALWAYS) & (found["severity"] == WARNING))


def announce(judged: pd.DataFrame, hierarchy: Hierarchy, progress: Progress) -> None:
    found = findings(judged, hierarchy)
    shown = found[worst(found) & (found["severity"] == WARNING)]
    for row in shown[shown["topic"] != "Failed stain"].itertuples():  # that was told before the training
        warn(row.message)
    tally = trust_table(judged, hierarchy)["verdict"].value_counts()
    if len(found):
        pairs = "subsets" if judged["batch"].nunique() == 1 else "subset and batch pairs"
        counts = ", ".join(
            f"{tally[verdict]} {verdict}" for verdict in (SOUND, DOUBTFUL, ABSENT) if verdict in tally
        )
        progress(f"Of the {pairs}: {counts}. The trust table and the report say why.")


def _by_cause(judged: pd.DataFrame, hierarchy: Hierarchy) -> Iterator[Row]:
    faults = judged[~judged["topic"].isin(["", "No parent"])]
    topics, at_top = faults["topic"], judged[judged["node"] == hierarchy.root.name]
    # Where cells are stuck, the split's own row speaks for its subsets.
    stuck = topics.isin(["Unmeasured", "Untrained split"]) & (faults["subset"] != "")
    cause = faults["marker"].where(topics.isin(_BY_MARKER), faults["node"].where(topics.isin(_BY_SPLIT), ""))
    cause = cause.mask(topics == "Unassigned droplets", faults["advice"]).mask(
        topics == LOST_SUBSET, faults["subset"]
    )
    total = max(at_top["cells"].sum(), at_top["stake"].max()) if len(at_top) else 0
    for (topic, _), rows in faults[~stuck].groupby([topics, cause], sort=False):
        rows = rows.sort_values(["verdict", "stake"], ascending=False, kind="stable")
        stake = _total(rows, "stake", hierarchy)
        # A hierarchy for a whole species lists types that a sample may well lack.
        unexpected = rows["subset"][(rows["verdict"] == DOUBTFUL) | (not hierarchy.species)]
        nowhere = unexpected.isin(_without_cells(judged)).any()
        large = stake >= SLIGHT_SHARE * total or (topic in _ALWAYS and stake >= FEW_CELLS)
        serious = nowhere or topic == LOST_SUBSET or (large and topic not in ("Few cells", UNTESTED))
        message = _message(rows, hierarchy, several_batches=judged["batch"].nunique() > 1)
        yield WARNING if serious else NOTE, topic, rows["node"].iloc[0], stake, message


def _total(rows: pd.DataFrame, column: str, hierarchy: Hierarchy) -> int:
    """A subset's cells count once, also where one above it has the same fault."""
    listed = set(zip(rows["subset"], rows["batch"], strict=True))
    return sum(
        cells
        for node, batch, cells in zip(rows["node"], rows["batch"], rows[column], strict=True)
        if not any((above.name, batch) in listed for above in hierarchy.path(node))
    )


def _message(rows: pd.DataFrame, hierarchy: Hierarchy, *, several_batches: bool) -> str:
    """`rows` have one cause, and the first is the worst."""
    lead = next(rows.itertuples())

    def where(batches: pd.Series) -> str:
        return f" in {listing(batches.unique(), 3)}" * several_batches

    affected = f"{listing(rows['subset'].unique(), 6)}{where(rows['batch'])} may be wrong"
    affected += f" ({cells:,} cells)" if (cells := _total(rows, "cells", hierarchy)) > 1 else ""
    if lead.topic in (FAILED_ANTIBODY, CONTRADICTED):
        return f"{lead.reason}. So {affected}. {advice_of(lead)}"
    if lead.topic == FAINT_BATCH:
        batches = rows["batch"].unique()
        cause = f"Batches {listing(batches, 3)} are" if batches[1:].size else f"Batch '{lead.batch}' is"
        advice = "Compare their numbers only within a batch, or stop at their parents"
        mended = rows[rows["edit"] != ""].head(1).itertuples()
        edits = "".join(f" For '{row.subset}': {advice_of(row)}" for row in mended)
        return f"{cause} faintly stained. So {affected}. {advice}.{edits}"
    same = rows[(rows["subset"] == lead.subset) & (rows["node"] == lead.node)]
    parent = "Among all cells" if lead.node == hierarchy.root.name else f"Among '{lead.node}'"
    size = f" ({same['stake'].sum():,} cells at stake)" * bool(same["stake"].sum() > 1)
    others = rows.drop(same.index)
    others = others["subset"].mask(others["subset"] == "", others["node"]).unique()
    also = f" Likewise {listing(others, 4)}." * bool(len(others))
    what = f"'{lead.subset}'" if lead.subset else parent
    return f"{what}{where(same['batch'])}{size}: {lead.reason}.{also} {advice_of(lead)}"


def _without_cells(judged: pd.DataFrame) -> pd.Index:
    sizes = judged.groupby("subset")["cells"].sum()
    return sizes.index[(sizes == 0) & (sizes.index != "")]
