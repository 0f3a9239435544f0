"""A run that the second release stored answers as it did then."""

import gzip
import json
import re
import warnings

import pandas as pd
import pytest
from releases import photos
from releases.answers import load
from releases.release_2 import CASES, FOLDER, all_answers, json_keys
from releases.test_format_1 import as_borrowed, as_corrected, differences

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


def stored(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


def opened(name, with_model, folder=FOLDER):
    with warnings.catch_warnings(action="error", category=wb.WhyboxWarning):
        return load(folder / f"{name}.whybox", CASES[name], with_model)


@pytest.mark.parametrize("with_model", [True, False], ids=["model", "saved again, alone"])
@pytest.mark.parametrize("name", CASES)
def test_a_run_gives_the_answers_that_it_gave(name, with_model, tmp_path):
    if not with_model:
        wb.save(opened(name, False), tmp_path / f"{name}.whybox")
    found = all_answers(name, opened(name, with_model, FOLDER if with_model else tmp_path), with_model)
    asked = "with the model" if with_model else "without the model"
    expected = {
        key: each for key, each in stored(name).items() if key.startswith(asked) and "/ recourse /" not in key
    }
    wrong = [
        key + place
        for key, then in expected.items()
        for place in differences(
            as_borrowed(name, key, as_corrected(key, then, found), found),
            found.get(key, "missing"),
            CASES[name].tolerance,
        )
    ]
    assert len(expected) > 20 and wrong == []


def within_scale(key, then):
    """The interval of an effect on a probability now ends at 1."""
    return [min(max(e, -1), 1) for e in then] if re.search("/ effects / (lower|upper)$", key) else then


@pytest.mark.parametrize("name", photos.NAMES)
def test_a_run_of_photographs_gives_the_answers_that_it_gave(name):
    found = photos.answers(photos.opened(name))
    # Pixels are integers, and an edited one may round the other way on another processor.
    wrong = [
        key + place
        for key, then in stored(name).items()
        for place in differences(within_scale(key, then), found.get(key, "missing"), 5e-3)
    ]
    assert len(stored(name)) > 40 and wrong == []


def test_advice_is_as_it_was_where_it_kept_to_the_freed_columns():
    then = {
        key.split(" / ")[-1]: each for key, each in stored("rules").items() if "/ recourse / changes" in key
    }
    then, X = pd.DataFrame(then), CASES["rules"].X[:12]
    now = opened("rules", True).recourse(X, to="good").to_frame()
    assert set(now.column) <= {"amount", "income", "share"} < set(then.column) | {"amount", "income"}
    kept = then.groupby("row").filter(lambda own: set(own.column) <= {"amount", "income", "share"})
    assert len(kept) and now.new[now.row.isin(kept.row)].tolist() == pytest.approx(kept.new.tolist())
    with pytest.raises(wb.WhyboxError, match="may_change"):
        opened("quantity", True).recourse(X, to="low")


@pytest.mark.parametrize("name", ["rules", "mined", "images"])
def test_json_keeps_its_keys(name):
    undocumented = ("limit_is", "classes_answered", "witness_where_used")
    gone = set(stored(name)["keys"]) - set(json_keys(name, opened(name, True)))
    gone = {key for key in gone if not re.match("report / (concepts|cases|graph) /", key)}  # the page's own
    assert [key for key in gone if not key.rpartition(" / ")[2].startswith(undocumented)] == []
