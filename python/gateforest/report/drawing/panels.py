"""What each further antibody adds to a sorting panel."""

import pandas as pd
from matplotlib.figure import Figure

from .style import NEGATIVE, POSITIVE, panels, plain, require, swatches, wrapped

COLOURS = {"precision": POSITIVE, "recall": NEGATIVE}
SIZES = {"precision": 5, "recall": 3}  # so that both show where they are equal


def curves(figure: Figure, steps: pd.DataFrame) -> None:
    """`steps` is the table of `markers.panel_steps`."""
    require(steps, "the table has no panels")
    subsets = steps.groupby("subset", sort=False)
    height = 0.8 + 0.17 * max(subsets.size().max(), 3)
    for axes, (_, own) in zip(panels(figure, len(subsets), (3.6, height), 3, (1, 0)), subsets, strict=True):
        for measure, colour in COLOURS.items():
            axes.plot(own[measure], own["size"], "o-", color=colour, ms=SIZES[measure], lw=1, clip_on=False)
        axes.set_yticks(own["size"], [plain(step, 30) for step in own["step"]])
        axes.set(xlim=(0, 1), ylim=(steps["size"].max() + 0.5, steps["size"].min() - 0.5))
        axes.set_title(wrapped(own["title"].iloc[0], 30))
    figure.supxlabel("On held-out cells")
    swatches(figure, COLOURS, 2)
