import json
import subprocess
import sys

import pandas as pd
import pytest
from advice.planted import CONCEPTS, CONSTRAINTS, X, applied, risk
from pandas.testing import assert_frame_equal

import whybox as wb
from whybox.domains.table.rules.files import write_toml
from whybox.workflows.streaming import stream

MODEL = "--model", "advice.planted:risk"
ROWS = X[:60]


@pytest.fixture
def files(lender, tmp_path):
    wb.save(lender, tmp_path / "run.whybox")
    ROWS.rename_axis("person").to_csv(tmp_path / "rows.csv")
    return tmp_path / "run.whybox", tmp_path / "rows.csv", *MODEL, "--id", "person"


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_file_of_recourse_turns_each_decision_when_it_is_applied(
    whybox, files, tmp_path, format, monkeypatch
):
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_ROWS", 32)
    assert whybox("recourse", *files, "--to", "approved", "-o", tmp_path / f"out.{format}").code == 0
    changes = getattr(pd, f"read_{format}")(tmp_path / f"out.{format}").rename(columns={"person": "row"})
    assert (risk(ROWS) > 0.5).any() and (risk(applied(changes.astype({"row": int}), ROWS)) <= 0.5).all()


def test_reasons_agree_in_every_format(whybox, lender, files, tmp_path):
    expected, line = (
        lender.reasons(ROWS, "declined", 2),
        ("reasons", *files, "--against", "declined", "--top", 2),
    )
    whybox(*line, "-o", tmp_path / "out.csv")
    assert_frame_equal(pd.read_csv(tmp_path / "out.csv").rename(columns={"person": "row"}), expected)
    records = json.loads(whybox(*line, "--format", "json").out)
    assert [each["reason"] for record in records for each in record["reasons"]] == list(expected.reason)
    assert whybox(*line).out.splitlines() == [f"{each['row']}: {each['sentence']}" for each in records]


@pytest.mark.parametrize("question", [{"against": "declined"}, {"to": "approved"}])
def test_a_file_without_an_adverse_row_gives_empty_files(lender, tmp_path, question):
    ROWS[risk(ROWS) < 0.5].to_csv(tmp_path / "rows.csv")
    for format in ("csv", "parquet", "json"):
        stream(lender, tmp_path / "rows.csv", tmp_path / f"out.{format}", **question)
        assert getattr(pd, f"read_{format}")(tmp_path / f"out.{format}").empty


def test_distill_takes_a_file_of_rules_beside_labels(whybox, tmp_path):
    write_toml(tmp_path / "c.toml", CONCEPTS, CONSTRAINTS)
    X.assign(young=(X.age < 30).where(X.index < 300)).to_csv(tmp_path / "t.csv", index=False)
    concepts, run = f"{tmp_path / 'c.toml'},young", tmp_path / "run.whybox"
    done = whybox(
        "distill", tmp_path / "t.csv", *MODEL, "--concepts", concepts, "--immutable", "arrears", "-o", run
    )
    assert done.code == 0, done.err
    scm = wb.load(run)
    assert scm.concept_names_ == [*CONCEPTS, "young"] and scm.constraints == CONSTRAINTS
    missing = whybox("distill", tmp_path / "t.csv", *MODEL, "--concepts", "no.toml", "-o", run)
    assert missing.code == 2 and "Could not read no.toml" in missing.err


def test_the_demo_finds_the_planted_causes(whybox, tmp_path):
    done = whybox("demo", "lending", "-o", tmp_path)
    assert done.code == 0 and "the answer is approved" in done.out and "warning" not in done.err
    assert "The audit found no failure" in (tmp_path / "lending.html").read_text(encoding="utf-8")
    effects = pd.read_csv(tmp_path / "lending-reasons.csv").groupby("concept").effect.mean()
    assert set(effects.nlargest(3).index) == {"arrears", "high instalments", "large loan"}


def test_a_run_opens_in_a_process_that_has_fitted_nothing(files):
    code = f"import whybox; assert whybox.load({str(files[0])!r})._fit.baseline.usual.cohorts[0]"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_options_and_an_alert_s_view_on_the_command_line(whybox, lender, files, tmp_path):
    assert whybox("recourse", *files, "--to", "approved", "--options", 3, "-o", tmp_path / "o.csv").code == 0
    found, expected = pd.read_csv(tmp_path / "o.csv"), lender.recourse(ROWS, "approved", 3).to_frame()
    assert_frame_equal(*(each[["option", "follows", "sentence"]].astype(str) for each in (found, expected)))
    view = lender.explain(ROWS)[7].drivers
    lines = whybox("explain", *files, "--drivers", "--row", 7).out.splitlines()
    assert [each.strip().removeprefix("7: ") for each in lines] == view.lines(7)
    for format in ("csv", "json", "parquet"):
        assert whybox("explain", *files, "--drivers", "-o", tmp_path / f"all.{format}").code == 0
        assert getattr(pd, f"read_{format}")(tmp_path / f"all.{format}").iloc[:, 0].astype(int).nunique() > 50
    assert "has no row '99'" in whybox("explain", *files, "--row", 99).err
