"""A program written against the first release keeps working."""

import json

import numpy as np
import pytest
from releases import frozen, interface
from releases.answers import CASES, FOLDER, load
from sklearn.base import clone

import whybox as wb
from whybox.discovery import Recipe

# Plumbing may be deprecated, so long as it works.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::whybox.WhyboxWarning")

FIRST = json.loads(interface.SNAPSHOT.read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
BY_NAME = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")


def broken_calls(then, now):
    """How a call that suited the parameters `then` could fail, or mean something else, with those `now`."""
    places = {each["name"]: at for at, each in enumerate(now)}
    for at, old in enumerate(then):
        name, kind = old["name"], old["kind"]
        if kind.startswith("VAR_"):
            if kind not in [each["kind"] for each in now]:
                yield f"*{name} is gone"
        elif name not in places:
            yield f"{name} is gone"
        else:
            new = now[places[name]]
            if kind in POSITIONAL and (new["kind"] not in POSITIONAL or places[name] != at):
                yield f"{name} is no longer at position {at}"
            if kind in BY_NAME and new["kind"] not in BY_NAME:
                yield f"{name} can no longer be named"
            if "default" in old and new.get("default", "(none)") != old["default"]:
                yield f"the default of {name} was {old['default']!r}, is {new.get('default', '(none)')!r}"
    known = [each["name"] for each in then]
    for new in now:
        if new["name"] not in known and "default" not in new and not new["kind"].startswith("VAR_"):
            yield f"{new['name']} is new, and required"


MIXIN = "ReprHTMLMixin"  # a private base of BaseEstimator, which scikit-learn 1.6 lacks


def broken_uses(then, now):
    yield from broken_calls(then.get("parameters", []), now.get("parameters", []))
    for part in ("bases", "holds"):
        yield from (
            f"{part}: {each} is gone"
            for each in then.get(part, [])
            if each not in [*now.get(part, []), MIXIN]
        )
    if "value" in then and then != now:
        yield f"was {then}, is {now}"
    if (fields := then.get("fields", [])) != now.get("fields", [])[: len(fields)]:
        yield f"the fields no longer start with {fields}"
    for name, member in then.get("members", {}).items():
        if name in now["members"]:
            yield from (f"{name}: {each}" for each in broken_uses(member, now["members"][name]))
            if bool(member) != bool(now["members"][name]):
                yield f"{name} changed between a method and an attribute"
        elif member or name not in now.get("fields", []):
            yield f"{name} is gone"


def broken_commands(then, now):
    arguments = iter([each for each in now if not each["names"]])
    kept = []
    for old in then:
        options = (each for each in now if set(old["names"]) <= set(each["names"]))
        new, name = (
            next(options if old["names"] else arguments, None),
            "/".join(old["names"]) or "an argument",
        )
        kept.append(new)
        if new is None:
            yield f"{name} is gone"
        elif (
            new["required"] > old["required"]
            or new["repeats"] < old["repeats"]
            or new["switch"] != old["switch"]
            or (not old["required"] and new["default"] != old["default"])
        ):
            yield f"{name} was {old}, is {new}"
    yield from (f"{each} is new, and required" for each in now if each["required"] and each not in kept)


@pytest.mark.parametrize("name", FIRST["names"])
def test_a_name_can_be_used_as_before(name):
    assert list(broken_uses(FIRST["names"][name], interface.describe(interface.resolve(name)))) == []
    module, _, member = name.rpartition(".")
    assert module != "whybox" or member.startswith("_") or member in dir(wb)


@pytest.mark.parametrize("command", FIRST["commands"])
def test_a_command_takes_what_it_took(command):
    assert list(broken_commands(FIRST["commands"][command], interface.commands()[command])) == []


def test_fitted_objects_keep_their_attributes():
    for kind, instance in interface.instances().items():
        assert [name for name in FIRST["attributes"][kind] if not hasattr(instance, name)] == [], kind


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        (lambda a, b=1, c=2, *, d=3: None, False),
        (lambda a=0, b=1, *, c=2, **more: None, False),
        (lambda a, b=1: None, True),
        (lambda a, b=0, *, c=2: None, True),
        (lambda a, b, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, d=3, b=1, *, c=2: None, True),
        (lambda a, /, b=1, *, c=2: None, True),
        (lambda a, b=1, *, c=2, d: None, True),
    ],
)
def test_a_break_is_told_from_an_addition(now, breaks):
    then = interface.describe(lambda a, b=1, *, c=2: None)
    assert any(broken_uses(then, interface.describe(now))) == breaks


def test_a_lost_or_changed_flag_is_a_break():
    flags = FIRST["commands"]["distill"]
    for at, flag in enumerate(flags):
        assert any(broken_commands(flags, flags[:at] + flags[at + 1 :]))
        changed = [*flags[:at], flag | {"default": "other"}, *flags[at + 1 :]]
        assert any(broken_commands(flags, changed)) != flag["required"]


def opened(name):
    return load(FOLDER / f"{name}.whybox", CASES[name], True), CASES[name].X[:6]


@pytest.mark.parametrize("name", ["frame", "local", "encoder", "editor", "grey"])
def test_a_state_gives_the_explainer_back(name):
    (explainer, X), case = opened(name), CASES[name]
    again = type(explainer).from_state(explainer.to_state(), case.model, **case.callables(case.model))
    assert again.explain(X).to_json() == explainer.explain(X).to_json()
    assert again.provenance() == explainer.provenance()


def test_a_black_box_comes_back_from_its_state():
    X = CASES["named"].X
    box = wb.BlackBox(frozen.risk, classes=["repaid", "default"], batch_size=7)
    box.predict_proba(X)
    again = wb.BlackBox.from_state(box.to_state(), frozen.risk)
    np.testing.assert_allclose(again.predict_proba(X)[:, 1], frozen.risk(X))
    assert again.classes_.tolist() == ["repaid", "default"] and again.batch_size == 7


def test_answer_pixels_asks_the_model():
    finder, images = opened("grey")
    np.testing.assert_allclose(finder.answer_pixels(images[:, None])[:, 1], frozen.read_strokes(images), 1e-5)


def test_edit_makes_the_images_of_a_what_if():
    finder, images = opened("grey")
    current = finder.transform(images)
    edited = finder.edit(images, current, current.assign(mark=1, unknown=0))
    np.testing.assert_array_equal(edited, finder.what_if(images, {"mark": 1}).inputs)
    assert ((edited != images).any(axis=(1, 2)) == (current["mark"] == 0)).all()


def test_evidence_holds_what_the_explainer_answers():
    scm, X = opened("named")
    labels = CASES["named"].labels[:6]
    evidence = scm.evidence(X, concepts=labels)
    assert evidence.names == scm.concept_names_ and evidence.sizes.tolist() == [2, 2, 3]
    assert evidence.labels[:, 1].tolist() == labels["in_arrears"].tolist()
    np.testing.assert_allclose(evidence.scores[:, 1], frozen.risk(X))
    np.testing.assert_allclose(evidence.predicted, scm.predict_proba(X, concepts=labels))
    assert evidence.on_black_box.shape == evidence.on_surrogate.shape == (6 * 4, 2)


def test_provenance_keeps_its_entries():
    named, found = (json.loads(json.dumps(opened(name)[0].provenance())) for name in ("named", "custom"))
    expected = {"explainer": "ConceptSCM", "rows": 480, "held-out rows": 120, "seed": 0, "graph": "given"}
    assert expected.items() <= named.items() and named["settings"]["threshold"] == 0.4
    assert {"model", "queries", "labelled rows"} <= set(named)
    assert {"reserved as witnesses": 60, "seed": 0, "runs": 2}.items() <= found.items()
    assert "custom" in found["method"] and {"data", "model", "queries"} <= set(found)


def test_a_report_has_its_summary_and_its_files(tmp_path):
    report = wb.report(opened("named")[0], CASES["named"].X, rows=False, title="Loans")
    report.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text()).keys() == report.summary.keys()
    assert isinstance(report, interface.resolve("whybox.reporting.Report")) and report.finding


@pytest.mark.parametrize("name", ["frame", "grey"])
def test_a_clone_has_the_arguments_and_no_fit(name):
    explainer = opened(name)[0]
    copy, first = clone(explainer), FIRST["names"][f"whybox.{type(explainer).__name__}"]["parameters"]
    assert {each["name"] for each in first} <= set(copy.get_params()) and not hasattr(copy, "classes_")
    assert copy.set_params(random_state=3).random_state == 3 and explainer.random_state == 0


def test_a_recipe_takes_every_argument_that_it_took():
    given = {
        each["name"]: each["default"] for each in FIRST["names"]["whybox.discovery.Recipe"]["parameters"]
    }
    recipe = Recipe(**given | {"steps": 7})
    assert clone(wb.ConceptDiscovery(frozen.shrug, recipe=recipe)).recipe.steps == 7
