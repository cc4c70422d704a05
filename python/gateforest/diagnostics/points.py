"""Two markers against each other, as in flow cytometry."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from ..classify.registration.landmarks import measured_median
from ..data.channels import META
from ..data.normalised import evenly
from ..errors import GateforestError, listing, suggestion
from ..hierarchy import Sign, Subset, marker_terms
from ..tables import Row, table
from .densities import MARKS, thresholds
from .plotted import Plot, require
from .values import channel_of, read, scale_of, shown
from .view import View, title_of

MOST_POINTS = 8000
NO_GATE, OVERLAP, STAYS = "(no gate)", "(several gates)", "(stays at parent)"
_QUADRANTS = "x y cells:i share:f"


def marker_pairs(view: View, split: str) -> list[tuple[str, str]]:
    """Each gate's first two markers, positive ones first, then pairs for the markers that are left."""
    channels, gates = view.run.channels, []
    for child in view.splits_and_states(split)[0].children:
        terms = sorted(marker_terms(child.gate), key=lambda t: isinstance(t, Sign) and t.sign == "-")
        gates.append([c for t in terms if (c := channels[t.marker]).found and c.modality != META])
    everything = list(dict.fromkeys(channel for gate in gates for channel in gate))
    leading = [
        list(dict.fromkeys([*gate, *everything]))[:2] for gate in gates if gate and len(everything) > 1
    ]
    pairs = [
        pair for i, pair in enumerate(leading) if pair not in leading[:i] and pair[::-1] not in leading[:i]
    ]
    for gate in gates:
        pairs += [[gate[0], c] for c in gate if c != gate[0] and not any(c in pair for pair in pairs)]
    return [(str(x.marker), str(y.marker)) for x, y in pairs]


def points(view: View, split: str, x: str, y: str, batch: str | None = None) -> pd.DataFrame:
    """An even sample of the parent's cells, with the gate that each passed and the subset that it went to.

    `x` and `y` are any features, on the scale of `thresholds`. Before training, `label` is the sole gate.
    """
    node, markers = view.splits_and_states(split)[0], view.run.markers
    members, gated = view.members(node), view.gated(node)
    names = [child.name for child in node.children]
    at = evenly(_in_batch(view, members, batch), MOST_POINTS)
    across, up = (shown(markers, channel_of(markers, name), members[at]) for name in (x, y))
    at, across, up = (own[~np.isnan(across + up)] for own in (at, across, up))
    gate = np.full(len(at), -1)
    if gated is not None:
        gate = np.where((gated.verdicts.value[at] == 1).sum(axis=1) > 1, -2, gated.sole[at])
    columns = {
        "batch": pd.Index(view.cells.batches.names).take(view.cells.batches.codes[members[at]]),
        "x": across,
        "y": up,
        "gated": pd.Index([*names, OVERLAP, NO_GATE]).take(gate),
        "label": pd.Index([*names, STAYS]).take(view.chosen(node)[at]),
    }
    return pd.DataFrame(columns, copy=False)


def has_points(view: View, split: Subset) -> bool:
    """Whether `points` has any for one of the `marker_pairs`."""
    markers, rows = view.run.markers, evenly(view.members(split), MOST_POINTS)
    pairs = ([channel_of(markers, name) for name in pair] for pair in marker_pairs(view, split.name))
    return any(not np.isnan(read(markers, pair, rows).sum(axis=1)).all() for pair in pairs)


def quadrants(view: View, split: str, x: str, y: str, batch: str | None = None) -> pd.DataFrame:
    """The cells beyond both markers' gaps, each by its own batch's thresholds. Empty if one has none."""
    return table(_QUADRANTS, _quadrants(view, split, (x, y), batch))


def _quadrants(view: View, split: str, pair: tuple[str, str], batch: str | None) -> Iterator[Row]:
    gated = view.gated(view.splits_and_states(split)[0])
    channels = [channel_of(view.run.markers, name) for name in pair]
    if gated is not None and all(channel in gated.gates.channels for channel in channels):
        cells = gated.rows[_in_batch(view, gated.rows, batch)]
        across, up = (gated.gates.truth(Sign(channel.marker, "+"), cells) for channel in channels)
        measured = (~np.isnan(across + up)).sum() or np.nan
        for a, b in product((0, 1), repeat=2):
            inside = ((across == a) & (up == b)).sum()
            yield "-+"[a], "-+"[b], inside, inside / measured


def _in_batch(view: View, rows: np.ndarray, batch: str | None) -> np.ndarray:
    names = view.cells.batches.names
    if batch is None:
        return np.arange(len(rows))
    if (batch := str(batch)) not in names:
        raise GateforestError(
            f"There is no batch '{batch}', only {listing(names)}.{suggestion(batch, names)}"
        )
    return np.flatnonzero(view.cells.batches.codes[rows] == names.index(batch))


def flow_plot(
    view: View, split: str, pairs: Sequence[tuple[str, str]], batch: str | None, column: str
) -> Plot:
    """`sides` has the x and the y of each panel. Outliers lie on the edge, as in a cytometer's software."""
    markers, cuts = view.run.markers, thresholds(view, split)
    cuts = cuts if batch is None else cuts[cuts["batch"] == str(batch)]
    dots, sides, corners = [], [], []
    numbers, names = cuts[MARKS].to_numpy(), cuts["marker"].to_numpy()
    for panel, pair in enumerate(pairs):
        own = points(view, split, *pair, batch).sample(frac=1, random_state=0)  # or the last batch covers all
        for axis, name in zip("xy", pair, strict=True):
            channel, values = channel_of(markers, name), own[axis].to_numpy()
            spellings = [str(marker) for marker in markers.markers if markers.channels[marker] == channel]
            marks = [measured_median(column) for column in numbers[np.isin(names, spellings)].T]
            if len(values):
                ends = [*np.quantile(values, [0.001, 0.999]), *marks]
                own[axis] = values.clip(np.nanmin(ends), np.nanmax(ends))
            sides.append((panel, axis, name, scale_of(markers, channel), *marks))
        own = own.assign(panel=panel, colour=_crowding(own) if column == "density" else own[column])
        dots.append(own.sort_values("colour") if column == "density" else own)
        corners += [(*row, panel) for row in _quadrants(view, split, pair, batch) if not np.isnan(row[-1])]
    return Plot(
        kind="gates",
        title=title_of(view.hierarchy, split) + ("" if batch is None else f", {batch}"),
        points=require(pd.concat(dots), "no cell of this split has both markers"),
        sides=table("panel:i axis marker scale negative:f positive:f bright:f", sides),
        quadrants=table(f"{_QUADRANTS} panel:i", corners),
    )


def _crowding(cells: pd.DataFrame) -> np.ndarray:
    """From 0 to 1: the root of the smoothed number of points around each."""
    counts, *edges = np.histogram2d(cells["x"], cells["y"], bins=80)
    at = tuple(np.digitize(cells[name], own[1:-1]) for name, own in zip("xy", edges, strict=True))
    smooth = gaussian_filter(counts, 1.5)
    return np.sqrt(smooth[at] / (smooth.max() or 1))
