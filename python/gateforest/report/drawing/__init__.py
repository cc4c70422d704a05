"""The plots of `workflows.plots`, drawn with matplotlib. Each drawing fills and sizes an empty figure."""

from matplotlib.figure import Figure

from ...diagnostics.plotted import Plot
from . import cells, conditions, counts, features, ridges

_DRAWINGS = {
    "outline": counts.outline,
    "heatmap": counts.heatmap,
    "antibodies": counts.antibodies,
    "composition": counts.composition,
    "calibration": counts.calibration,
    "panels": counts.sorting,
    "abundance": conditions.abundance,
    "volcano": conditions.volcano,
    "gates": cells.gates,
    "spatial": cells.spatial,
    "importances": features.importances,
    "expression": features.expression,
    "markers": features.markers,
    "thresholds": ridges.thresholds,
    "registration": ridges.registration,
    "overview": ridges.overview,
}


def draw(figure: Figure, plot: Plot) -> None:
    """Call it inside `style.styled()`."""
    _DRAWINGS[plot.kind](figure, plot)
