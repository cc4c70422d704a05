"""The plots of a comparison of conditions, as the tables that matplotlib and ggplot2 draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..classify.trust.verdicts import DOUBTFUL
from ..diagnostics.lineage import GREY
from ..diagnostics.plotted import Plot, require, shortened
from ..diagnostics.shares import ALL
from ..errors import GateforestError, listing, suggestion
from .arguments import names, whole_number

FIRST, SECOND = "#3b78b5", "#d1493f"
LINES_A_PANEL, MOST_SHAPES = 14, 8


def abundance(
    shares: pd.DataFrame, summary: pd.DataFrame, conditions: Sequence[str], subsets: Any = None
) -> Plot:
    """A point for each sample at its `x`, with its condition's mean. A point's `shape` numbers its batch."""
    summary, shares = (table.astype({"subset": str, "of": str}) for table in (summary, shares))
    summary = summary[(summary["cells"] > 0) | (subsets is not None)]
    notes = [
        f"of {'all cells' if of == ALL else shortened(of, 24)}\n"
        + (f"adjusted p = {p:.2g}" if p == p else "not tested")
        for of, p in zip(summary["of"], summary["abundance_p_adjusted"], strict=True)
    ]
    points = _in_panels(shares.dropna(subset="share"), summary.assign(note=notes), subsets, ["subset", "of"])
    side = (points["condition"].astype(str) == conditions[1]).astype(int)
    batch, batches = pd.factorize(points["batch"].astype(str), sort=True)
    if not 1 < len(batches) <= MOST_SHAPES:
        batch, batches = 0 * batch, batches[:0]
    # Each batch has its own strip of a condition's width, so that a difference between batches shows.
    spread = (
        (batch + 0.15 + 0.7 * (pd.factorize(points["sample"])[0] * 0.618 % 1)) / max(len(batches), 1) - 0.5
    ) * 0.6
    points = points.assign(side=side, x=side + spread, colour=np.where(side, SECOND, FIRST), shape=batch)
    means = points.groupby(["panel", "side"], as_index=False)["share"].mean()
    key = pd.DataFrame({"batch": [shortened(name, 24) for name in batches]}, dtype=str)
    return Plot(
        kind="abundance", table=points, means=means, batches=key, first=conditions[0], second=conditions[1]
    )


def volcano(
    features: pd.DataFrame,
    summary: pd.DataFrame,
    conditions: Sequence[str],
    subsets: Any = None,
    top: int = 5,
) -> Plot:
    """The `top` features of each panel are named, at heights that keep the names apart."""
    notes = [
        f"{n:,.0f} of {of:,.0f} differ"
        for n, of in zip(summary["differential"].fillna(0), summary["tested"], strict=True)
    ]
    points = _in_panels(features, summary.assign(note=notes), subsets, ["subset"])
    differs = points["differential"].astype(str).str.casefold() == "true"
    palette = {
        f"higher in {conditions[1]}": SECOND,
        f"higher in {conditions[0]}": FIRST,
        "no clear change": GREY,
    }
    points["height"] = -np.log10(points["p_value"].clip(lower=1e-300))
    points["colour"] = np.where(differs, np.where(points["change"] > 0, SECOND, FIRST), GREY)
    named = points[differs].sort_values("p_value").groupby("panel").head(whole_number(top, "top", 0))
    steps, places = points.groupby("panel")["height"].max() / LINES_A_PANEL, []
    lowest: dict[int, float] = {}
    for row in named.itertuples():
        lowest[row.panel] = min(row.height, lowest.get(row.panel, np.inf) - steps[row.panel])
        places.append(lowest[row.panel])
    text = [
        shortened(f, 18) + " (ADT)" * (m == "prot")
        for f, m in zip(named["feature"], named["modality"], strict=True)
    ]
    named = named.assign(y=places, text=text)
    return Plot(
        kind="volcano", table=points.iloc[np.argsort(differs, kind="stable")], named=named, palette=palette
    )


def _in_panels(rows: pd.DataFrame, summary: pd.DataFrame, subsets: Any, keys: list[str]) -> pd.DataFrame:
    """The chosen subsets' rows, with the `panel` and `title` of the summary's row for the same `keys`."""
    summary, known = summary.astype({"subset": str}), list(summary["subset"].astype(str).unique())
    chosen = names(subsets, "subsets") or known
    if unknown := [name for name in chosen if name not in known]:
        raise GateforestError(
            f"The comparison has no subset {listing(unknown)}.{suggestion(unknown[0], known)}"
        )
    marks = np.where(summary["trust"].astype(object) == DOUBTFUL, " (doubtful)", "")
    titles = [
        f"{shortened(name, 24)}{mark}\n{note}"
        for name, mark, note in zip(summary["subset"], marks, summary["note"], strict=True)
    ]
    panels = summary[keys].assign(title=titles, panel=np.arange(len(summary)))[summary["subset"].isin(chosen)]
    rows = require(rows.astype({"subset": str}).merge(panels, on=keys), "nothing of these subsets was tested")
    return rows.assign(panel=pd.factorize(rows["panel"], sort=True)[0])
