"""A program that follows the last release's manual keeps working."""

import json

import numpy as np
import pytest
from releases import frozen, interface, release_2
from releases.answers import CASES, FOLDER, load
from sklearn.base import clone

import whybox as wb
from whybox.discovery import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")

RELEASED = json.loads(interface.SNAPSHOT.read_text())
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


def test_the_only_breaks_are_those_of_the_changelog():
    broken = [(n, each) for n, now in interface.calls().items() for each in broken_calls(RELEASED[n], now)]
    assert broken == [("whybox.ConceptSCM", "the default of graph was 'pc', is None")]
    commands = interface.commands()
    assert set(RELEASED) <= {*commands, *interface.calls()}
    broken = [(n, each) for n, now in commands.items() for each in broken_commands(RELEASED.get(n, now), now)]
    assert [(name, each.split()[0]) for name, each in broken] == [("distill", "--graph")]


def test_explainers_and_results_have_what_the_manual_lists():
    scm, finder = (
        load(release_2.FOLDER / f"{n}.whybox", release_2.CASES[n], True) for n in ("rules", "mined")
    )
    X, shared = release_2.APPLICANTS, "concept_names_ classes_ flows_ holdout_ rules_ constraints_ blackbox_"
    audit, explanations = wb.audit(scm, X[:20]), scm.explain(X[:3])
    listed = [
        (scm, f"{shared} graph_ completeness_ unreliable_ notes_"),
        (finder, f"{shared} descriptions_ ignored_ removals_"),
        (explanations, "to_frame to_json"),
        (
            explanations[0],
            "sentence decision concepts what_ifs reasons measured_on fewest_changes unexplained",
        ),
        (
            scm.what_if(X[:3], {}),
            "before after lower upper concepts inputs achieved on_inputs measured_on to_frame",
        ),
        (scm.recourse(X[:3], "good"), "found inputs before after steady sentences to_frame"),
        (audit, "figures checks failed findings"),
        (audit.findings[0], "code severity message advice"),
        (wb, "Audit Decisive Explanation Explanations Finding Proposal Recourse WhatIf SCORE WhyboxWarning"),
    ]
    assert [name for owner, names in listed for name in names.split() if not hasattr(owner, name)] == []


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
    then = interface.parameters(lambda a, b=1, *, c=2: None)
    assert any(broken_calls(then, interface.parameters(now))) == breaks


def test_a_lost_or_changed_flag_is_a_break():
    flags = RELEASED["distill"]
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


def test_edit_makes_the_images_of_a_what_if():
    finder, images = opened("grey")
    current = finder.transform(images)
    edited = finder.edit(images, current, current.assign(mark=1, unknown=0))
    np.testing.assert_array_equal(edited, finder.what_if(images, {"mark": 1}).inputs)
    assert ((edited != images).any(axis=(1, 2)) == (current["mark"] == 0)).all()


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
    assert report.finding


@pytest.mark.parametrize("name", ["frame", "grey"])
def test_a_clone_has_the_arguments_and_no_fit(name):
    explainer = opened(name)[0]
    copy, first = clone(explainer), RELEASED[f"whybox.{type(explainer).__name__}"]
    assert {each["name"] for each in first} <= set(copy.get_params()) and not hasattr(copy, "classes_")
    assert copy.set_params(random_state=3).random_state == 3 and explainer.random_state == 0


def test_a_recipe_takes_every_argument_that_it_took():
    given = {each["name"]: each["default"] for each in RELEASED["whybox.discovery.Recipe"]}
    recipe = Recipe(**given | {"steps": 7})
    assert clone(wb.ConceptDiscovery(frozen.shrug, recipe=recipe)).recipe.steps == 7
