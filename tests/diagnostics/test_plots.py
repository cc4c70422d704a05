from itertools import combinations

import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest import diagnostics
from gateforest.report.drawing import draw
from gateforest.report.drawing.style import styled
from gateforest.report.drawing.tiles import Still
from gateforest.workflows import plots
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.ndimage import uniform_filter


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(figure):
    figure.canvas.draw()
    return {text.get_text().strip() for text in figure.findobj(Text)}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("hierarchy", {}, {"Treg", "CD25+ CD127-", "2,000"}),
        ("gate_counts", {}, {"Treg"}),
        ("registration", {"features": ["CD3"]}, {"CD3", "after: registered"}),
        ("thresholds", {"marker": "CD45RA"}, {"CD45RA in CD4 T", "CD45RA in CD8 T"}),
        ("gates", {"split": "T"}, {"CD4 (registered)", "CD8 T"}),
        ("gates", {"x": "CD3", "y": "rna:MS4A1", "color": "density"}, {"rna:MS4A1 (log(1 + CP10k))"}),
        ("confusion", {}, {"Held-out gate", "(stays at parent)"}),
        ("confusion", {"reference": "donor"}, {"donor", "NK"}),
        ("calibration", {"split": "T"}, {"T", "Predicted probability"}),
        ("importances", {"split": "T"}, {"CD8a", "gene"}),
        ("markers", {"split": "T"}, {"Markers within T", "CD4"}),
        ("expression", {}, {"CD127", "CD8 memory"}),
        ("composition", {"level": 1}, {"T", "Monocyte"}),
    ],
)
def test_each_plot_names_what_it_shows(view, name, arguments, expected):
    assert expected <= texts(getattr(gf.pl, name)(view, **arguments))


@pytest.mark.parametrize(
    ("name", "arguments"), [("thresholds", ["T"]), ("gates", ["T"]), ("registration", [["CD3", "CD4"]])]
)
def test_the_reports_light_panels_look_like_axes(view, name, arguments):
    plot, pictures = getattr(plots, name)(view, *arguments), []
    for figure in (Still(), Figure()):
        with styled():
            draw(figure, plot)
            (canvas := FigureCanvasAgg(figure)).draw()
        # Blurred, since a label may lie a pixel or two aside.
        pictures.append(uniform_filter(np.asarray(canvas.buffer_rgba()) / 255, (15, 15, 1)))
    assert np.abs(pictures[0] - pictures[1]).max() < 0.15


def test_density_takes_the_whole_range_of_colours_however_few_the_cells(view):
    dots = gf.pl.gates(view, "CD8 T", x="CD4", y="CD45RA", color="density").axes[0].collections[0]
    assert dots.get_clim() == (dots.get_array().min(), dots.get_array().max())


def test_gates_can_be_drawn_before_training(check, simulated):
    assert "Labelled" not in texts(gf.pl.hierarchy(check))
    assert "In gate" not in texts(gf.pl.hierarchy(check.hierarchy))
    assert "CD4 in T" in texts(gf.pl.thresholds(check, "T"))
    assert "CD3" in texts(gf.pl.registration(simulated, "CD3", batch="donor"))


def test_a_subset_has_one_colour_in_every_plot(view):
    expected = diagnostics.colours(view.hierarchy).set_index("subset")["colour"]["NK"]
    for figure in (gf.pl.composition(view), gf.pl.gates(view)):
        key = figure.legends[0]
        at = [text.get_text().strip() for text in key.get_texts()].index("NK")
        assert to_hex(key.legend_handles[at].get_facecolor()) == expected


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda view, check: gf.pl.gates(view, "Treg"), "no split below it"),
        (lambda view, check: gf.pl.gates(view, x="CD3"), "both `x` and `y`"),
        (lambda view, check: gf.pl.gates(view, x="CD3", y="CD199"), "No antibody matches 'CD199'"),
        (lambda view, check: gf.pl.gates(view, batch="nowhere"), "no batch 'nowhere'"),
        (lambda view, check: gf.pl.thresholds(view, marker="CD199"), "'CD199'"),
        (lambda view, check: gf.pl.composition(view, level=9), "from 1 to 3"),
        (lambda view, check: gf.pl.confusion(view, "barcode"), "different values"),
        (lambda view, check: gf.pl.confusion(check), "Classify the data"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_figure(view, check, plot, message):
    with pytest.raises(gf.GateforestError, match=message):
        plot(view, check)
    assert not pyplot.get_fignums()


def test_names_stay_apart_with_thirty_subsets_and_batches_and_200_antibodies():
    rng = np.random.default_rng(0)
    kind, names = rng.integers(30, size=1200), [f"M{i}x" for i in range(200)]
    counts = rng.poisson(np.where(kind[:, None] == np.arange(200), 200, 3)).astype(np.float32)
    obs = pd.DataFrame({"batch": [f"_donor $\\{i % 30}$ é" for i in range(1200)]}).rename(index=str)
    data = ad.AnnData(counts, obs, pd.DataFrame({"feature_types": "Antibody Capture"}, index=names))
    gates = {f"$\\frac{i}$ <b>é": f"{names[i]} > 40" for i in range(30)}
    check = gf.tl.check(data, gf.Hierarchy.from_dict({"scale": "asis", "subsets": gates}), verbose=False)
    figures = gf.pl.gate_counts(check), gf.pl.expression(check, "all"), gf.pl.registration(check, "M1x")
    for figure in figures:
        figure.canvas.draw()  # raises if a name is read as a formula
        boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
        assert len(boxes) >= 30
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(box.x0 >= 0 for box in boxes)
    assert set(names[:13]) <= texts(gf.pl.registration(check, names[:13]))


ONE_PANEL = {
    "hierarchy": {},
    "gate_counts": {},
    "confusion": {},
    "composition": {},
    "calibration": {"split": "T"},
    "importances": {"split": "T"},
    "thresholds": {"split": "T", "marker": "CD4"},
    "gates": {"split": "T", "x": "CD4", "y": "CD8"},
}


def test_plots_of_one_panel_go_into_the_users_axes(view):
    figure = Figure(figsize=(20, 9))
    for axes, (name, arguments) in zip(figure.subplots(2, 4).ravel(), ONE_PANEL.items(), strict=True):
        assert getattr(gf.pl, name)(view, ax=axes, **arguments) is figure
        assert axes.has_data()
    assert figure.get_size_inches().tolist() == [20, 9]
    with pytest.raises(gf.GateforestError, match="one matplotlib Axes"):
        gf.pl.composition(view, ax=Figure().subplots(2))
    with pytest.raises(gf.GateforestError, match="several panels"):
        gf.pl.thresholds(view, ax=Figure().subplots())


def test_composition_groups_samples_under_their_condition(labelled):
    data = labelled.copy()
    data.obs["well"] = [f"well {i % 4}" for i in range(data.n_obs)]
    data.obs["arm"] = np.where(np.arange(data.n_obs) % 2, "treated", "control")
    figure = gf.pl.composition(data, "well", condition="arm")
    assert {"treated", "control"} <= texts(figure)
    assert [label.get_text()[-1] for label in figure.axes[0].get_yticklabels()] == list("0213")
