import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from product import toys

import whybox as wb
from whybox.cli import main
from whybox.io import seals

MODEL = ("--model", "product.toys:risk")
CONCEPTS = ("--concepts", ",".join(toys.CONCEPTS))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A run from logged scores in a messy file, with labels for some rows in a second one."""
    folder, table = tmp_path_factory.mktemp("cli"), toys.loans(900, 0)
    body = table.drop(columns=toys.CONCEPTS).rename(columns=lambda name: f" {name.title()}")
    (folder / "log.csv").write_text("Export of loans\n\n" + body.to_csv(sep=";", decimal=",", index=False))
    table[["loan", *toys.CONCEPTS]].sample(600, random_state=0).to_excel(folder / "labels.xlsx", index=False)
    pd.DataFrame(toys.GRAPH, columns=["cause", "effect"]).to_csv(folder / "graph.csv", index=False)
    toys.loans(200, 1).to_csv(folder / "new.csv", index=False)
    flags = ["--labels", folder / "labels.xlsx", "--id", "loan", "--scores", "risk", "--decimal", ","]
    flags += ["--graph", folder / "graph.csv", "--classes", "repaid,default", "-o", folder / "logged.whybox"]
    assert main(list(map(str, ["distill", folder / "log.csv", *flags]))) == 0
    return folder


@pytest.fixture
def run(scm, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    return tmp_path / "run.whybox"


def test_help_imports_neither_torch_nor_pandas():
    script = "import sys; from whybox.cli import main; main(['--help']); main(['distill', '--help']);"
    script += "sys.exit(bool({'torch', 'pandas'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "what-if" in done.stdout) == (0, True)


def test_a_fit_from_logged_scores_writes_its_report_and_remembers_its_columns(home, whybox):
    seals.check_replaceable(home / "logged.html", seals.HTML)
    assert "measured on the surrogate" in (home / "logged.html").read_text()
    done = whybox(
        "what-if", home / "logged.whybox", home / "new.csv", "--set", "stretched=No", "--format", "csv"
    )
    frame = pd.read_csv(io.StringIO(done.out), dtype={"loan": str}).query("`class` == 'default'")
    table = toys.loans(200, 1)
    assert frame["loan"].tolist() == table["loan"].tolist()
    np.testing.assert_allclose(frame["before"], table["risk"])
    lowered = (frame["after"] < frame["before"] - 1e-9).to_numpy()
    assert (lowered == (table["stretched"] == "yes")).all()


def test_scores_saved_as_percentages_give_the_same_answers(home, whybox, tmp_path):
    table = toys.loans(20, 1).round({"risk": 3})
    table.to_csv(tmp_path / "plain.csv")
    table.assign(risk=table["risk"].map("{:.1%}".format)).to_csv(tmp_path / "percent.csv")
    plain, percent = (
        whybox("explain", home / "logged.whybox", tmp_path / f"{n}.csv") for n in ("plain", "percent")
    )
    assert (plain.code, percent) == (0, plain)


def test_a_renamed_concept_still_reads_its_column(home, whybox, tmp_path):
    # Labels that contradict the inputs show whether they are read.
    toys.loans(20, 1).assign(stretched="yes").to_csv(tmp_path / "new.csv", index=False)
    assert whybox("rename", home / "logged.whybox", "stretched==1+1", "-o", tmp_path / "run").code == 0
    done = whybox("explain", tmp_path / "run", tmp_path / "new.csv", "--format", "csv")
    values = pd.read_csv(io.StringIO(done.out)).query('concept == "\'=1+1"')["value"]
    assert values.tolist() == ["1"] * 20


def test_a_fit_with_a_model_takes_a_holdout_column_and_leaves_out_rows(whybox, tmp_path):
    table = toys.loans(700, 0).assign(later=np.where(np.arange(700) >= 550, "YES", ""))
    table.to_parquet(tmp_path / "t.parquet")
    flags = ["--ignore", "risk,loan", "--holdout", "later", "--threshold", "0.3", "--no-rows"]
    done = whybox("distill", tmp_path / "t.parquet", *MODEL, *CONCEPTS, *flags, "-o", tmp_path / "r.whybox")
    assert done.code == 0
    assert "on the black box" in done.out
    loaded = wb.load(tmp_path / "r.whybox")
    assert (loaded.feature_names_in_, loaded.holdout_.tolist()) == (toys.FEATURES, list(range(550, 700)))
    assert "left out of this report" in (tmp_path / "r.html").read_text()


def test_every_format_holds_the_librarys_answers(run, scm, home, whybox, tmp_path):
    table = toys.loans(200, 1)
    expected = scm.explain(table[toys.FEATURES], concepts=table[toys.CONCEPTS])
    for name in ("out.txt", "out.csv", "out.json", "out.parquet"):
        assert whybox("explain", run, home / "new.csv", *MODEL, "--id", "loan", "-o", tmp_path / name) == (
            0,
            "",
            "",
        )
    lines = [f"{id}: {each}" for id, each in zip(table["loan"], expected, strict=True)]
    assert (tmp_path / "out.txt").read_text().splitlines() == lines
    assert [f"{e['row']}: {e['sentence']}" for e in json.loads((tmp_path / "out.json").read_text())] == lines
    for frame in (
        pd.read_csv(tmp_path / "out.csv", dtype={"loan": str}),
        pd.read_parquet(tmp_path / "out.parquet"),
    ):
        np.testing.assert_allclose(frame["after"], expected.to_frame()["after"])
        assert frame["loan"].unique().tolist() == table["loan"].tolist()


def test_order_case_and_extra_columns_do_not_matter(run, home, whybox, tmp_path):
    table = toys.loans(200, 1).iloc[:, ::-1].assign(note="x", region=lambda t: t["region"].str.upper())
    table.rename(columns=str.upper).to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    clean, messy = (
        whybox("explain", home / "logged.whybox", t) for t in (home / "new.csv", tmp_path / "t.tsv")
    )
    assert clean == messy
    assert len(clean.out.splitlines()) == 200


def test_the_audit_exits_with_1_on_a_failure(run, home, whybox, tmp_path):
    sound = whybox("audit", run, home / "new.csv", *MODEL, "--format", "json")
    assert (sound.code, json.loads(sound.out)["failed"]) == (0, False)
    table = toys.loans(400, 2)
    table.assign(**table[toys.CONCEPTS].sample(frac=1, random_state=0).reset_index(drop=True)).to_csv(
        tmp_path / "t.csv"
    )
    shuffled = whybox("audit", run, tmp_path / "t.csv", *MODEL)
    assert (shuffled.code, "failure" in shuffled.out) == (1, True)


def test_report_writes_html_or_json(run, home, whybox, tmp_path):
    assert (
        whybox("report", run, home / "new.csv", *MODEL, "--id", "loan", "-o", tmp_path / "r.html").code == 0
    )
    data = json.loads(whybox("report", run, home / "new.csv", *MODEL, "--id", "loan", "--format", "json").out)
    assert f"Row {data['cases'][0]['row']}" in (tmp_path / "r.html").read_text()
    assert len(data["cases"][0]["row"]) == 5


def test_graph_learns_with_constraints_or_reads_a_run(home, whybox, tmp_path):
    toys.loans(1500, 0).to_csv(tmp_path / "t.csv")
    flags = ["--tier", "job", "--tier", "stretched", "--tier", "in_arrears", "--n-bootstraps", 2]
    for source in ((tmp_path / "t.csv", *CONCEPTS, *flags), (home / "logged.whybox",)):
        edges = pd.read_csv(io.StringIO(whybox("graph", *source).out)).query("effect != 'score'")
        assert set(zip(edges["cause"], edges["effect"], strict=True)) == set(toys.GRAPH)


def test_another_model_gets_a_warning_on_standard_error(run, home, whybox):
    done = whybox("explain", run, home / "new.csv", "--model", "product.toys:other_risk")
    assert done.err.startswith("warning: This model answers differently")


def test_a_model_that_prints_or_fails_midway_spoils_no_output(run, whybox, tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_ROWS", 2048)
    (tmp_path / "moody.py").write_text(
        "from product.toys import risk\nprint('loading')\n"
        "def model(t):\n    print('asked')\n    assert t['debt'].max() < 50, 'too much'\n    return risk(t)\n"
    )
    table, model = toys.loans(2100, 1), ("--model", f"{tmp_path / 'moody.py'}:model", "--set", "job=full")
    table.to_csv(tmp_path / "t.csv")
    assert len(json.loads(whybox("what-if", run, tmp_path / "t.csv", *model, "--format", "json").out)) == 4200
    table.assign(debt=[*table["debt"][:-1], 99]).to_csv(tmp_path / "t.csv")
    (tmp_path / "out.csv").write_text("earlier")
    done = whybox("what-if", run, tmp_path / "t.csv", *model, "-o", tmp_path / "out.csv")
    assert (done.code, "too much" in done.err, (tmp_path / "out.csv").read_text()) == (2, True, "earlier")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("explain absent new.csv", "no run file"),
        ("explain new.csv new.csv", "not a whybox run"),
        ("explain logged.whybox absent.csv", "no file"),
        ("explain logged.whybox graph.csv", "no column 'Debt'"),
        ("explain logged.whybox log.csv", "--decimal ,"),
        ("explain logged.whybox new.csv --id lone", "Did you mean 'loan'"),
        ("explain logged.whybox new.csv -o new.csv", "also an input"),
        ("explain logged.whybox new.csv -o absent/out.csv", "folder that exists"),
        ("explain logged.whybox new.csv -o out.xlsx", "--format"),
        ("explain logged.whybox new.csv --format parquet", "-o"),
        ("explain logged.whybox new.csv --model graph.csv", "file.py:name"),
        ("what-if logged.whybox new.csv --set streched=0", "Did you mean 'stretched'"),
        ("what-if logged.whybox new.csv --set job=retired", "'full'"),
        ("what-if logged.whybox new.csv --set job", "smokes=0"),
        ("rename logged.whybox job=stretched", "Two concepts"),
        ("distill new.csv --concepts job -o r", "--scores"),
        ("distill new.csv --scores risk -o r", "--concepts"),
        ("distill new.csv --scores risk --concepts jobb -o r", "Did you mean 'job'"),
        ("distill new.csv --scores risk --concepts debt -o r", "at most 20 values"),
        ("distill new.csv --scores income --concepts job -o r", "probabilities"),
        ("distill new.csv --scores risk --labels labels.xlsx -o r", "--id"),
        ("distill new.csv --scores risk --concepts job --graph absent.csv -o r", "absent.csv"),
        ("distill new.csv --scores risk --concepts job -o r.html", "r.whybox"),
        ("graph new.csv --concepts job,stretched --method magic", "'pc'"),
        ("demo nothing", "'digits'"),
        ("explain", "RUN"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(home, whybox, monkeypatch, line, words):
    monkeypatch.chdir(home)
    before = {each: each.read_bytes() for each in home.iterdir()}
    done = whybox(*line.split())
    assert (done.code, done.out) == (2, "")
    assert words in done.err
    assert {each: each.read_bytes() for each in home.iterdir()} == before
