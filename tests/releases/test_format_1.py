"""A run stored by the first release opens whole, and answers as it did then."""

import json
import re
import warnings
import zipfile

import numpy as np
import pytest
from releases import frozen
from releases.answers import CASES, FOLDER, SHOWN, answers, command_answers, load, stored

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")

# The runs whose edits borrow from real rows, with the columns that they borrow.
BORROWED = {"frame": "drift"} | dict.fromkeys(("rules", "quantity", "mined"), "amount|share|income|assets")
PARTS = """Additive ConceptColumn Donors Feature Fitted Layout Link Mechanism PatchEncoder Published Reader
Redraw Shifts Support Surrogate Table TableEdits Teacher Vocabulary frame graph"""


def differences(then, now, tolerance, place=""):
    """Each place in which two JSON values differ."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for at, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, tolerance, f"{place}[{at}]")
    elif isinstance(then, dict) and isinstance(now, dict) and then.keys() == now.keys():
        for key in then:
            yield from differences(then[key], now[key], tolerance, f"{place}[{key!r}]")
    elif then != now:
        numbers = isinstance(then, float) and isinstance(now, float | int)
        if not (numbers and abs(then - now) <= tolerance * max(1, abs(then))):
            yield f"{place} was {str(then)[:80]}, is {str(now)[:80]}"


def as_corrected(key, then, found):
    """What a stored answer must be today. It is the same, but where an edit that missed had diluted it."""
    head, _, last = key.rpartition(" / ")
    if last in ("effect", "lower", "upper") and "/ effects " in key:
        counts = found[f"{head} / inputs"]
        if head.endswith("threshold"):  # the interval of a share now ends at 1
            then = [old and float(np.clip(old, -1, 1)) for old in then]
        return [
            old if count == SHOWN else new for old, new, count in zip(then, found[key], counts, strict=True)
        ]
    if head.endswith("attributions"):
        return [None if new is None else old for old, new in zip(then, found[key], strict=True)]
    if key.endswith("locate / large loan") and "price" in found[key]:  # a detected ordering moves it
        return ["amount", "price", "share"]
    return then


def as_borrowed(name, key, then, found):
    """An edit may now borrow other values, which must give the same concepts and, on the whole, scores."""
    now = found.get(key)
    if name not in BORROWED or not key.startswith("with the model") or now is None:
        return then
    if re.search(f"/ cells / ({BORROWED[name]})$", key):
        return now
    if key.endswith("fewest_changes"):
        return (
            now
            if [bool(e) and len(e["changes"]) for e in now] == [bool(e) and len(e["changes"]) for e in then]
            else then
        )
    if re.search("reasons / (concept|reason)$", key):
        return now if sorted(now) == sorted(then) else then
    if re.search(r"/ (after|lower|upper|effect|attributions / .*)$", key) and np.shape(now) == np.shape(then):
        old, new = np.array([then, now], dtype=float)
        return now if np.nansum(abs(new - old)) <= 0.25 * np.nansum(abs(old)) else then
    return then


def assert_same(name, found, asked, but=None):
    expected = {key: each for key, each in stored(name).items() if key.startswith(asked)}
    assert expected
    wrong = []
    for key, then in expected.items():
        if but and key.startswith(f"{asked} / {but}"):
            continue
        if name == "frame" and key.endswith("audit / completeness"):
            assert 0 < found[key] < then  # this run has a context, for which its concepts got credit
        elif key.endswith("inputs") and then is None and f"{key} / values" in found:
            continue  # a what-if that changed nothing gave no inputs
        else:
            then = as_borrowed(name, key, as_corrected(key, then, found), found)
            places = list(differences(then, found.get(key, "missing"), CASES[name].tolerance))
            wrong += [f"{key}{places[0]} ({len(places)} differ)"] if places else []
    if wrong:
        pytest.fail("\n".join([f"{len(wrong)} answers of {name}.whybox differ:", *wrong]), pytrace=False)


@pytest.mark.parametrize("with_model", [True, False], ids=["model", "alone"])
@pytest.mark.parametrize("name", CASES)
def test_a_run_gives_the_answers_that_it_gave(name, with_model):
    with warnings.catch_warnings(action="error", category=wb.WhyboxWarning):
        explainer = load(FOLDER / f"{name}.whybox", CASES[name], with_model)
    found = answers(explainer, CASES[name], with_model)
    assert_same(name, found, "with the model" if with_model else "without the model")


@pytest.mark.parametrize("name", CASES)
def test_a_run_that_is_saved_again_without_its_callables_loses_nothing(name, tmp_path):
    wb.save(wb.load(FOLDER / f"{name}.whybox"), tmp_path / "again.whybox")
    found = answers(load(tmp_path / "again.whybox", CASES[name], True), CASES[name], True, audited=False)
    assert_same(name, found, "with the model", but="audit")


def test_the_command_line_reads_a_table_as_the_run_remembers_it(whybox, tmp_path):
    run, again = FOLDER / "command.whybox", tmp_path / "again.whybox"
    assert_same("command", command_answers(run, tmp_path), "whybox")
    assert whybox("rename", run, "job=work", "-o", again).code == 0
    assert whybox("rename", again, "work=job").code == 0
    assert_same("command", command_answers(again, tmp_path), "whybox")


@pytest.mark.parametrize(
    ("name", "X"), [("named", frozen.applications(6, 5)[0]), ("discovered", frozen.bars(6, 5))]
)
def test_the_answers_that_came_with_the_release_still_hold(name, X):
    kept = json.loads((FOLDER / "answers.json").read_text())[name]
    for where, model in (("black box", CASES[name].model), ("surrogate", None)):
        found = wb.load(FOLDER / f"{name}.whybox", model).explain(X)
        assert found.measured_on == where and found.concepts.to_dict("list") == kept[where]["concepts"]
        np.testing.assert_allclose(found.after, kept[where]["after"], atol=min(CASES[name].tolerance, 2e-3))


def test_the_runs_are_of_format_1_and_hold_every_kind_of_part():
    parts = set()

    def note(entry):
        parts.add(entry.get("part"))
        return entry

    for name in CASES:
        with zipfile.ZipFile(FOLDER / f"{name}.whybox") as archive:
            assert json.loads(archive.read("run.json"), object_hook=note)["format"] == 1
    assert parts - {None} == set(PARTS.split())
