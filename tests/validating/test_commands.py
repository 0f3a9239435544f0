"""A validator's day on the command line."""

import json

import pandas as pd
import pytest
from validating.applicants import applicants, drawn, risk

import whybox as wb
from whybox.cli import main

MODELS = """
from validating.applicants import risk as sound

def faulty(X):
    return sound(X, abroad=0.3)
"""
RULES = """
[concepts]
abroad = "abroad == 1"
arrears = "arrears == 'yes'"
"in debt" = "debt > 0"

[expect]
tolerance = 0.03
abroad = "no effect"
"""
FAULTY, SOUND = (("--model", f"credit.py:{name}") for name in ("faulty", "sound"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("validating")
    for name, X in {"old": applicants(1500, 1), "new": applicants(1500, 2, arrears=0.7)}.items():
        X.to_csv(folder / f"{name}.csv", index=False)
        known = X.assign(bad=drawn(risk(X), 0), code=[f"{at:05}" for at in X.index])
        known.to_csv(folder / f"{name}-known.csv", index=False)
    X[:20].to_csv(folder / "few.csv", index=False)
    (folder / "credit.py").write_text(MODELS)
    (folder / "rules.toml").write_text(RULES)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["distill", "old.csv", *FAULTY, "--concepts", "rules.toml", "-o", "run.whybox"]) == 0
    return folder


@pytest.fixture(autouse=True)
def there(files, monkeypatch):
    monkeypatch.chdir(files)


def test_the_gate_of_a_run_fails_passes_or_lacks_evidence(whybox, files):
    done = whybox("audit", "run.whybox", "new.csv", *FAULTY)
    assert done.code == 1 and "is broken" in done.out and "tolerance is 0.03" in done.out
    assert done.out.count("goes from") == 3
    assert whybox("audit", "run.whybox", "new.csv", *SOUND).code == 0
    assert whybox("audit", "run.whybox", "few.csv", *SOUND).code == 3
    (files / "gate.toml").write_text('[expect]\narrears = "lowers 1"')
    assert whybox("audit", "run.whybox", "new.csv", *SOUND, "--expect", "gate.toml").code == 1


def test_mistakes_and_shift_are_printed_and_reported(whybox, files):
    asked = "mistakes", "run.whybox", "new-known.csv", *FAULTY, "--labels", "bad"
    assert whybox(*asked).out.startswith("abroad: in the")
    assert whybox(*asked, "-o", "errs.html").code == 0
    assert "Why does it err?" in (files / "errs.html").read_text()
    asked = "shift", "run.whybox", "old-known.csv", "new-known.csv", *FAULTY
    assert json.loads(whybox(*asked, "--format", "json").out)["shift"][0]["concept"] == "arrears"
    assert "squared error" in whybox(*asked, "--labels", "bad").out
    assert whybox(*asked, "-o", "shift.html").code == 0
    assert "The share with arrears went from" in (files / "shift.html").read_text()


def test_augmented_files_keep_every_column_and_replace_nothing(whybox, files):
    asked = "augment", "run.whybox", "old-known.csv", "--labels", "bad", "--concept", "abroad", "-o"
    assert whybox(*asked, "more.csv").code == 0
    made, real = (pd.read_csv(files / name, dtype=str) for name in ("more.csv", "old-known.csv"))
    expected = pd.concat([real.assign(abroad=value) for value in "01"])
    assert made.value_counts().sort_index().equals(expected.value_counts().sort_index())
    assert whybox(*asked, "more.csv").code == whybox(*asked, "old-known.csv").code == 2


def test_the_demo_ends_with_a_passed_gate(whybox, files):
    before, after = whybox("demo", "validate").out.split("Retrained")
    assert "Why does it err?\nrents:" in before and "is broken" in before
    assert after.count("holds") == 2 and wb.load(files / "whybox-demo/validate.whybox").concept_names_
