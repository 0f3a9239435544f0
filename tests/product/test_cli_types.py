"""Whatever file the rows come in, the model gets them as it did in the fit."""

import io
from pathlib import Path
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from product import toys
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import whybox as wb
from whybox.cli import main
from whybox.workflows.streaming import stream

ROWS = 240
FEW = 45  # labelled rows, too few to train a network on
SEEN = []
MODEL = ("--model", f"{__name__}:model")


def awkward():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-03-01", periods=ROWS, freq="7h")

    def some(*values):
        return [values[at] for at in rng.integers(len(values), size=ROWS)]

    return pd.DataFrame(
        {
            "debt": rng.normal(size=ROWS).round(6),
            "whole": np.array(some(1, 2), float),
            "single": rng.random(ROWS, np.float32),
            "small": np.array(some(1, 2, 3), np.int8),
            "children": pd.array(some(0, 1, None), "Int64"),
            "postcode": some("02139", "07030", "10001"),
            "account": [f"{number:05}" for number in range(ROWS)],
            "land": [*(f"L{number % 40}" for number in range(ROWS - 1)), "NA"],
            "region": some("NA", "Europe", np.nan),
            "guarantors": some("None", "1", "2"),
            "work": some(" Private", " State"),
            "remark": [f" ünder {number}  " for number in range(ROWS)],
            "visits": pd.array(some(1, None, 3), "int32[pyarrow]"),
            "said": some("true", "false"),
            "day": some("01/02/2024", "03/04/2024"),
            "member": some(True, False),
            "insured": pd.array(some(True, False, None), "boolean"),
            "grade": pd.Categorical(some("low", "high"), ["low", "middle", "high"], ordered=True),
            "floor": pd.Categorical(some(3, 1, None), [3, 2, 1]),
            "joined": times,
            "opened": times.tz_localize("UTC").tz_convert("America/New_York"),
            "waited": pd.to_timedelta(rng.integers(5000, size=ROWS), "min"),
        }
    )


X = awkward()
LABELS = pd.DataFrame({"owes, much": (X["debt"] > 0).astype(int), "backers": X["guarantors"]})
TABLE = X.join(LABELS)


def model(rows):
    SEEN.append(rows)
    return 1 / (1 + np.exp(-rows["debt"].to_numpy() - 0.1 * np.asarray(rows.get("land") == "L1")))


def saved(table, path):
    if path.suffix == ".xlsx":  # which holds no zone
        table.assign(opened=table["opened"].dt.tz_localize(None)).to_excel(path, index=False)
    else:
        getattr(table, f"to_{path.suffix[1:]}")(path, index=False)
    return path


def was_given(expected):
    given = next(each for each in SEEN if each["debt"].tolist() == expected["debt"].tolist())
    assert_frame_equal(given.reset_index(drop=True), expected.reset_index(drop=True), check_exact=True)


@pytest.fixture(autouse=True)
def forget():
    SEEN.clear()


@pytest.fixture(scope="module")
def fitted():
    return wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0).fit(X, LABELS[:FEW])


@pytest.fixture(scope="module")
def no_report():
    """It takes most of a small fit's time."""
    with patch("whybox.workflows.runs.write_report"):
        yield


@pytest.fixture(scope="module")
def runs(fitted, no_report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("types")
    wb.save(fitted, folder / "python.whybox")
    (folder / "graph.json").write_text("[]")
    flags = [
        "--concepts",
        '"owes, much",backers',
        "--graph",
        folder / "graph.json",
        "-o",
        folder / "cli.whybox",
    ]
    assert (
        main(
            list(map(str, ["distill", saved(X.join(LABELS[:FEW]), folder / "first.parquet"), *MODEL, *flags]))
        )
        == 0
    )
    return folder


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_stream_hands_the_model_the_fits_own_types(fitted, suffix, tmp_path):
    # Few rows, in which many columns look like another type.
    for rows in (slice(None), slice(-2, None)):
        SEEN.clear()
        stream(fitted, saved(TABLE[rows], tmp_path / f"t.{suffix}"), tmp_path / "out.csv")
        was_given(X[rows])
        said = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
        values = said.query("concept == 'backers'").drop_duplicates("row")["value"]
        assert values.tolist() == LABELS["backers"][rows].tolist()


@pytest.mark.parametrize("run", ["python", "cli"])
def test_a_saved_run_remembers_them(runs, run, whybox, tmp_path):
    done = whybox("explain", runs / f"{run}.whybox", saved(TABLE, tmp_path / "t.csv"), *MODEL)
    assert (done.code, done.err) == (0, "")
    # Parquet holds a category of numbers as plain numbers.
    was_given(
        X
        if run == "python"
        else X.astype({"floor": float, "visits": float}).assign(remark=X["remark"].str.strip())
    )


def test_parquet_of_other_types_is_brought_to_the_fits(fitted, tmp_path):
    other = X.astype({"joined": str, "member": int, "whole": int, "grade": str, "region": "category"})
    other = other.assign(opened=X["opened"].dt.tz_convert("UTC"), guarantors=X["guarantors"].astype(object))
    with pytest.warns(wb.WhyboxWarning, match="'postcode' has '.*read as the fit's '0"):
        stream(fitted, saved(other.astype({"postcode": int}), tmp_path / "t.parquet"), tmp_path / "out.csv")
    was_given(X)


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("debt", "about 3", "Row 3, column 'debt' has 'about 3'.*--na"),
        ("member", "perhaps", "true or false"),
        ("joined", "45000", "Expected dates"),
        ("opened", "2024-11-03 01:30", "clocks changed"),
        ("waited", "5", "Expected durations"),
        ("region", "#REF!", "spreadsheet's error"),
    ],
)
def test_a_cell_that_is_not_of_its_type_is_named(fitted, column, cell, words, tmp_path):
    table = X[:3].astype(object)
    table.loc[1, column] = cell
    with pytest.raises(wb.WhyboxError, match=words):
        stream(fitted, saved(table, tmp_path / "t.csv"), tmp_path / "out.csv")


def test_types_and_na_overrule_the_fit_and_unused_columns_are_not_read(fitted, tmp_path):
    table = X[:3].assign(whole=[1, -999, 2], note="#DIV/0!")
    for name in ("t.csv", "t.parquet"):
        SEEN.clear()
        stream(
            fitted, saved(table, tmp_path / name), tmp_path / "o.csv", types={"small": "number"}, na="-999"
        )
        was_given(X[:3].assign(whole=[1, np.nan, 2], small=X["small"][:3].astype(float)))


def test_a_first_file_with_leading_zeros_needs_a_type_and_the_run_keeps_it(whybox, no_report, tmp_path):
    table = X[["debt", "postcode", "region", "whole"]].fillna("?").join(LABELS.iloc[:FEW, 0])
    given = (saved(table, tmp_path / "t.csv"), *MODEL)
    line = ("distill", *given, "--concepts", '"owes, much"', "-o", tmp_path / "run")
    assert "--types postcode=text" in whybox(*line).err
    assert "Did you mean 'postcode'" in whybox(*line, "--types", "poscode=text").err
    assert whybox(*line, "--types", "postcode=text,whole=number", "--na", "?").code == 0
    SEEN.clear()
    assert whybox("explain", tmp_path / "run", *given).code == 0
    was_given(X[["debt", "postcode", "region", "whole"]])


def test_a_run_of_the_first_format_reads_by_its_types(whybox, tmp_path):
    run, table = Path(__file__).parents[1] / "releases/format-1/named.whybox", toys.loans(3, 0)[toys.FEATURES]
    saved(table.assign(region="01", debt=2), tmp_path / "t.csv")
    done = whybox("what-if", run, tmp_path / "t.csv", *MODEL, "--set", "job=full", "--format", "csv")
    assert done.code == 0, done.err
    was_given(table.assign(region="01", debt=2.0))
    assert len(pd.read_csv(io.StringIO(done.out))) == 6


@pytest.mark.parametrize("saved_as", ["joblib", "onnx"])
def test_a_model_files_schema_reads_the_first_file(saved_as, whybox, no_report, tmp_path):
    words = ["postcode", "guarantors", "region"]
    rows = X[["debt", *words]].fillna("Asia")
    prepared = make_column_transformer((OneHotEncoder(), words), remainder="passthrough")
    pipeline = make_pipeline(prepared, LogisticRegression()).fit(
        rows, rows["debt"] > (rows["region"] == "NA")
    )
    file = tmp_path / f"model.{saved_as}"
    if saved_as == "onnx":
        inputs = [
            ("debt", FloatTensorType([None, 1])),
            *((name, StringTensorType([None, 1])) for name in words),
        ]
        file.write_bytes(convert_sklearn(pipeline, initial_types=inputs).SerializeToString())
    else:
        joblib.dump(pipeline, file)
    given = (saved(rows.join(LABELS.iloc[:FEW, 0]), tmp_path / "t.csv"), "--model", file, "--trust")
    assert whybox("distill", *given, "--concepts", '"owes, much"', "-o", tmp_path / "run").code == 0
    done = whybox("what-if", tmp_path / "run", *given, "--set", "owes, much=0", "--format", "csv")
    before = pd.read_csv(io.StringIO(done.out))["before"]
    np.testing.assert_allclose(before, pipeline.predict_proba(rows).ravel(), atol=1e-5)
