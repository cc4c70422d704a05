"""What the editor shows is what `classify` does with the file that it saves."""

import warnings

import gateforest as gf
import numpy as np
import pytest
from gateforest import diagnostics
from gateforest.app import Editor, Target, answer
from gateforest.errors import GateforestError, GateforestWarning

TEXT = """\
# Our panel
subsets:
  Monocyte: CD14+ CD3- rna:CD3D-
  B: CD19+ CD3-  # dim in old donors
  T:
    gate: CD3+ CD14- CD19-
    subsets:
      CD4 T: CD4++ CD8a-
      CD8 T: CD8a+ CD4-
"""


@pytest.fixture(scope="module")
def data():
    return gf.datasets.simulate(1000)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "gates.yaml").write_text(TEXT)
    return tmp_path / "gates.yaml"


def opened(data, file):
    check = gf.tl.check(data, file, batch="batch", verbose=False)
    editor, target = Editor(check), Target(check.hierarchy, str(file))
    return lambda action, split="root", **details: answer(
        editor, target, {"action": action, "split": split, **details}
    )


def counts(page):
    return {gate["name"]: gate["cells"] for gate in page["gates"]}


def drag(ask, kind="thresholds", **details):
    return ask(kind, **{"marker": "CD3", "batches": ask("show")["batches"], "which": "positive", **details})


@pytest.mark.parametrize("seed, scale", list(enumerate(["registered", "registered", "log1p", "asis"])))
def test_classifying_with_the_saved_file_gives_what_was_shown(data, file, seed, scale):
    file.write_text(f"{TEXT}scale: {scale}\n")
    ask, random = opened(data, file), np.random.default_rng(seed)
    for _ in range(10):
        split = ["T", "root"][random.integers(2) if seed else 0]
        page = ask("show", split, marker=random.choice(ask("show", split)["markers"]))
        kind = random.choice(["thresholds", "landmarks"]) if seed and page["landmarks"] else "thresholds"
        row = random.integers(2)
        which = random.choice(list(marks := page[kind]["rows"][row]["marks"]))
        x = marks[which] + random.normal(0, 0.3)
        page = ask(kind, split, marker=page["marker"], batches=[page["batches"][row]], which=which, x=x)
        assert page[kind]["rows"][row]["marks"][which] == pytest.approx(x, abs=0.011)
        if random.random() < 0.2:
            ask(random.choice(["undo", "reset"]), split, marker=page["marker"])
    top, below = ask("show"), ask("save", "T")
    assert "# Our panel" in file.read_text() and "# dim in old donors" in file.read_text()

    labelled = data.copy()
    with warnings.catch_warnings(action="ignore", category=GateforestWarning):
        model = gf.tl.classify(labelled, file, batch="batch", trees=10, verbose=False)
    used = model.gate_counts.groupby("subset")["gated"].agg(list)
    assert counts(top) == {name: used[name] for name in counts(top)}
    again = opened(data, file)
    assert counts(again("show", "T")) == counts(below)
    cuts = diagnostics.thresholds(gf.tl.inspect(labelled), "T")
    for marker in below["markers"]:
        shown = [list(row["marks"].values()) for row in ask("show", "T", marker=marker)["thresholds"]["rows"]]
        own = cuts.loc[cuts["marker"] == marker, ["negative", "positive", "bright"]].dropna(axis=1)
        assert own.to_numpy() == pytest.approx(np.array(shown), abs=1e-12)


def test_a_landmark_moves_the_counts_and_undo_and_reset_bring_them_back(data, file):
    ask = opened(data, file)
    start = counts(ask("show"))
    assert counts(drag(ask, "landmarks", x=9))["T"][0] < start["T"][0]
    assert (page := ask("undo"))["unsaved"] is False and counts(page) == start
    drag(ask, "landmarks", x=9)
    assert counts(ask("reset", marker="CD3")) == start


def test_an_untouched_top_split_stays_automatic(data, file):
    ask = opened(data, file)
    drag(ask, split="T", marker="CD8a", x=2.9)
    ask("save")
    saved = gf.Hierarchy.load(file)
    assert not saved.root.thresholds and {m.name for m in saved.splits[1].thresholds} == {"CD4", "CD8a"}


def test_a_file_that_changed_meanwhile_is_left_alone(data, file):
    ask = opened(data, file)
    drag(ask, x=2.9)
    file.write_text("someone else's work")
    assert "changed meanwhile" in ask("save")["message"]
    assert "gates-2.yaml" in ask("save")["message"]
    assert file.read_text() == "someone else's work"
    assert "2.9" in file.with_name("gates-2.yaml").read_text()


def test_edits_outlast_a_file_that_cannot_be_written(data, file):
    ask = opened(data, file)
    moved = counts(drag(ask, x=2.9))
    file.unlink()
    file.parent.rmdir()
    page = ask("save")
    assert "Can't write" in page["error"] and page["unsaved"] and counts(page) == moved
    text = ask("download")["download"]["text"]
    file.parent.mkdir()
    assert not ask("save")["unsaved"] and file.read_text() == text


def test_a_default_file_is_a_new_one(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    assert Target(gf.datasets.hierarchy(), None).path.name == "gates-2.yaml"


def test_thresholds_that_are_no_lines_are_refused(data):
    with pytest.raises(GateforestError, match="cp1k"):
        Editor(gf.tl.check(data, gf.datasets.hierarchy().set_scale("cp1k"), verbose=False))
