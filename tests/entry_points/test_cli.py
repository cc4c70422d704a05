import subprocess
import sys

import gateforest as gf
import pandas as pd
import pytest
from gateforest.cli import main
from gateforest.io.files.opening import open_file
from gateforest.io.files.writing import write_object

from tests.entry_points.running import LINEAGES
from tests.io import layouts

CLASSIFY = "classify in.h5ad --hierarchy h.yaml --option trees=10 --quiet --no-report -o out"


@pytest.fixture
def run(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_object(layouts.in_obsm(data), tmp_path / "in.h5ad")
    gf.datasets.hierarchy().save("h.yaml")
    return lambda line: main(line.split())


def test_classify_then_predict_in_a_new_process(run, expected, tmp_path):
    assert run(CLASSIFY.replace("--no-report", "")) == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "labels.csv",
        "annotated.h5ad",
        "model.gateforest",
        "report.html",
    }
    labels = pd.read_csv("out/labels.csv")
    assert list(labels)[:4] == ["cell", "batch", "celltype", "celltype_prob"]
    assert list(labels["celltype"]) == list(open_file("out/annotated.h5ad").obs["celltype"]) == expected
    line = "-m gateforest predict in.h5ad --model out/model.gateforest --no-report -o new"
    subprocess.run([sys.executable, *line.split()], check=True)
    assert list(pd.read_csv("new/labels.csv")["celltype"]) == expected


def test_several_files_become_batches(run, data, tmp_path):
    layouts.write_folder(data[:450], tmp_path / "a")
    layouts.write_h5(data[450:], tmp_path / "b.h5")
    assert run(CLASSIFY.replace("in.h5ad", "a b.h5")) == 0
    result = gf.read("out/annotated.h5mu").obs
    assert set(result["batch"]) == {"a", "b"}
    assert (result["celltype"].to_numpy(str) == data.obs["truth"].to_numpy(str)).mean() > 0.85


def test_text_stays_text_in_a_spreadsheet(run, data, tmp_path):
    layouts.protein_table(data).rename(index={"cell1": "@cmd"}).to_csv("in.csv")
    text = LINEAGES.replace("Monocyte", "'=SUM(A1)'").replace("NK", "Naïve")
    (tmp_path / "h.yaml").write_text(text, encoding="utf-8")
    assert run(CLASSIFY.replace("in.h5ad", "in.csv")) == 0
    labels = pd.read_csv("out/labels.csv")
    assert {"'=SUM(A1)", "Naïve"} <= set(labels["celltype"])
    assert labels["cell"][0] == "'@cmd"
    assert "=SUM(A1)" in set(gf.read("out/annotated.h5mu").obs["celltype"])


def test_an_input_is_never_overwritten(run, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/annotated.h5ad").symlink_to(tmp_path / "in.h5ad")
    assert run(f"{CLASSIFY} --overwrite") == 3
    assert "is an input" in capsys.readouterr().err


def test_earlier_results_are_kept_unless_told(run, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/labels.csv").write_text("earlier")
    assert run(CLASSIFY) == 3
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "out/labels.csv").read_text() == "earlier"
    assert run(f"{CLASSIFY} --overwrite") == 0


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        (f"{CLASSIFY} --batch donor", 3, "--batch is 'donor'"),
        (f"{CLASSIFY} --key truth", 3, "another --key"),
        (f"{CLASSIFY} --option tress=3", 3, "Did you mean 'trees'"),
        (CLASSIFY.replace("in.h5ad", "absent.h5"), 3, "absent.h5"),
        (CLASSIFY.replace("h.yaml", "absent.yaml"), 3, "absent.yaml"),
        ("predict in.h5ad --model h.yaml -o out", 3, "h.yaml"),
        ("predict in.h5ad --model absent -o out", 3, "absent"),
        (f"{CLASSIFY} -o h.yaml/out", 4, "cannot write"),
    ],
)
def test_a_failure_has_a_code_and_writes_nothing(run, tmp_path, capsys, line, code, message):
    assert run(line) == code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_strict_turns_a_warning_into_a_code(run, tmp_path, capsys):
    (tmp_path / "h.yaml").write_text(LINEAGES + "  Impossible: CD3+ CD14+ CD19+ CD56+\n")
    assert run(f"{CLASSIFY} --strict") == 5
    assert "Impossible" in capsys.readouterr().err
    assert (tmp_path / "out/labels.csv").exists()
