"""One battery for both explainers: what any user of either may rely on."""

import copy
import json
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from discovery.bars import PLACES, draw, has, rule

import whybox as wb
from whybox.discovery import Recipe
from whybox.explainer.verbs import Explainer
from whybox.io.frames import take
from whybox.results import EFFECT_COLUMNS

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


class Case(NamedTuple):
    explainer: Any
    X: Any
    model: Any
    fit: Any
    callables: dict


@pytest.fixture(scope="module")
def discovered():
    images, _ = draw(560)

    def fit():
        finder = wb.ConceptDiscovery(rule, recipe=Recipe(batch=48), steps=150, verbose=False, random_state=0)
        return finder.fit(images[:500])

    return Case(fit(), images[500:], rule, fit, {})


@pytest.fixture(scope="module")
def named():
    world = wb.samples.planted("covariate", n_rows=1000, n_test=60, random_state=0)

    def fit():
        scm = wb.ConceptSCM(world.model, context=world.context, n_bootstraps=4, random_state=0)
        return scm.fit(world.X, world.concepts[:500])

    return Case(fit(), world.X_test.set_axis(np.arange(60)[::-1] * 3), world.model.predict_proba, fit, {})


@pytest.fixture(scope="module")
def both(discovered):
    """A causal model whose concepts were discovered."""
    finder, (images, _) = discovered.explainer, draw(300)

    def fit():
        return wb.ConceptSCM(rule, [], n_bootstraps=4, random_state=0).fit(images, finder)

    return Case(fit(), discovered.X, rule, fit, {"editor": finder})


@pytest.fixture(params=["discovered", "named", "both"])
def case(request):
    return request.getfixturevalue(request.param)


def test_it_follows_the_protocol(case):
    assert isinstance(case.explainer, Explainer)
    assert json.loads(json.dumps(case.explainer.provenance()))


def test_transform_gives_a_column_for_each_concept(case):
    concepts = case.explainer.transform(case.X)
    assert list(concepts) == case.explainer.concept_names_ and set(np.unique(concepts)) == {0, 1}
    assert concepts.index.equals(getattr(case.X, "index", pd.RangeIndex(len(case.X))))


@pytest.mark.parametrize("value", [0, 1])
def test_a_what_if_is_measured_on_the_model_and_a_no_op_changes_nothing(case, value):
    name = case.explainer.concept_names_[0]
    answer, held = (
        case.explainer.what_if(case.X, {name: value}),
        case.explainer.transform(case.X)[name] == value,
    )
    assert answer.measured_on == "black box" and (answer.concepts[name] == value).all()
    np.testing.assert_allclose(answer.before, wb.BlackBox(case.model).predict_proba(case.X))
    np.testing.assert_array_equal(answer.after[held], answer.before[held])
    np.testing.assert_array_equal(np.asarray(answer.inputs)[held], np.asarray(case.X)[held])
    assert type(answer.inputs) is type(case.X) and answer.inputs.shape == case.X.shape
    assert np.abs(answer.after - answer.before)[~held].max() > 0.1 and answer.achieved[held].all()
    np.testing.assert_allclose(answer.after.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose([answer.lower[held], answer.upper[held]], [answer.before[held]] * 2, atol=1e-9)


def test_explanations_agree_with_what_ifs(case):
    explained = case.explainer.explain(case.X)
    for column, (name, value) in enumerate(explained.alternatives):
        np.testing.assert_allclose(
            explained.after[:, column], case.explainer.what_if(case.X, {name: value}).after, atol=1e-5
        )
    assert len(explained.to_frame()) == len(case.X) * len(case.explainer.concept_names_)
    assert [each["sentence"] for each in json.loads(explained.to_json())] == list(map(str, explained))


def test_an_answer_does_not_depend_on_its_batch(case):
    whole, order = case.explainer.explain(case.X), np.random.default_rng(0).permutation(len(case.X))
    for rows in (order[:1], order[1:20]):
        part = case.explainer.explain(take(case.X, rows))
        np.testing.assert_allclose(part.after, whole.after[rows], atol=1e-5)
        assert list(map(str, part)) == [str(whole[row]) for row in rows]


def test_a_total_effect_is_the_mean_of_its_what_ifs(case):
    effects = case.explainer.effects(case.X)
    assert list(effects) == EFFECT_COLUMNS and set(effects["concept"]) == set(case.explainer.concept_names_)
    totals = effects.query("kind == 'total' and `class` == 1")
    for name, effect, count in totals[["concept", "effect", "inputs"]].to_numpy():
        on, off = (case.explainer.what_if(case.X, {name: value}) for value in (1, 0))
        changes, achieved = (on.after - off.after)[:, 1], on.achieved & off.achieved
        assert count in (achieved.sum(), len(changes))  # a shift counts even where it is misread
        assert effect == pytest.approx(changes[achieved | (count == len(changes))].mean(), abs=1e-6)


def test_a_removal_changes_nothing_outside_the_place_of_the_concept_and_its_descendants(case):
    explainer, places = case.explainer, case.explainer.locate(case.X)
    graph = getattr(explainer, "graph_", nx.empty_graph(explainer.concept_names_, nx.DiGraph))
    for removed in [*([name] for name in places), list(places)]:
        moving = set(removed).union(*(nx.descendants(graph, name) for name in removed)) - {wb.SCORE}
        changed = np.asarray(explainer.what_if(case.X, dict.fromkeys(removed, 0)).inputs != case.X)
        marks = [
            case.X.columns.isin(places[name]) if isinstance(case.X, pd.DataFrame) else places[name]
            for name in moving
        ]
        assert not (changed & ~np.any(marks, axis=0)).any()
        assert len(moving) > 1 or np.mean(marks) < 1 / 3


def test_flows_are_measured_for_each_concept_and_kept(case, tmp_path):
    flows = case.explainer.flows_
    assert list(flows.index) == case.explainer.concept_names_ and 0.01 < flows.max() < np.log(2)
    wb.save(case.explainer, tmp_path / "run.whybox")
    assert wb.load(tmp_path / "run.whybox").rename({flows.index[0]: "new"}).flows_["new"] == flows.iloc[0]


def test_a_discovered_concept_is_located_on_its_part_and_only_where_it_is_present(discovered):
    finder, part = discovered.explainer, np.zeros((12, 16), dtype=bool)
    part[PLACES["C"]] = True
    masks, present = finder.locate(discovered.X)["c0"], has(discovered.X, "C")
    assert not masks[~present].any() and masks[present][:, part].mean() > 0.95
    assert finder.flows_["c0"] == pytest.approx(
        entropy(0.45 + 0.55 * 0.45**2) - 0.55 * entropy(0.45**2), abs=0.05
    )


def entropy(p):
    return -p * np.log(p) - (1 - p) * np.log(1 - p)


def test_hard_labels_have_no_log_odds_in_either_explainer(discovered, both):
    for case in (discovered, both):
        with pytest.raises(wb.WhyboxError, match="no log-odds"):
            case.explainer.effects(case.X, scale="log-odds")


def test_rename(case):
    explainer, old = copy.deepcopy(case.explainer), case.explainer.concept_names_[0]
    assert explainer.rename({old: "<new>"}) is explainer and explainer.transform(case.X).columns[0] == "<new>"
    np.testing.assert_array_equal(
        explainer.what_if(case.X, {"<new>": 1}).after, case.explainer.what_if(case.X, {old: 1}).after
    )
    with pytest.raises(wb.WhyboxError, match="Two concepts"):
        explainer.rename({explainer.concept_names_[1]: "<new>"})


def test_bad_changes_are_named(case):
    name = case.explainer.concept_names_[0]
    with pytest.raises(wb.WhyboxError, match=f"Did you mean '{name}'"):
        case.explainer.what_if(case.X, {name + "x": 1})
    with pytest.raises(wb.WhyboxError):
        case.explainer.what_if(case.X, {name: 7})
    with pytest.raises(wb.WhyboxError, match="fit"):
        type(case.explainer)(case.model).transform(case.X)


def test_a_run_file_gives_the_same_answers_and_works_without_the_model(case, tmp_path):
    wb.save(case.explainer, tmp_path / "run.whybox")
    model = case.explainer.blackbox_.model
    again = wb.load(tmp_path / "run.whybox", model, **case.callables)
    assert again.explain(case.X).to_json() == case.explainer.explain(case.X).to_json()
    assert wb.load(tmp_path / "run.whybox").explain(case.X).measured_on == "surrogate"


def test_one_seed_gives_one_result(case):
    np.testing.assert_array_equal(case.fit().explain(case.X).after, case.explainer.explain(case.X).after)


def test_the_audit_has_a_verdict_for_each_check(case):
    audit = wb.audit(case.explainer, case.X)
    assert audit.checks and all(np.isfinite(audit.figures[check.name]) for check in audit.checks)


def test_discovered_concepts_stand_beside_named_ones(discovered):
    finder, (images, _) = discovered.explainer, draw(300)
    bright = pd.DataFrame({"bright": images.reshape(300, -1).mean(axis=1) > images.mean()})
    scm = wb.ConceptSCM(rule, [], n_bootstraps=4, random_state=0).fit(images, [finder, bright])
    where = scm.effects(discovered.X).groupby("concept")["measured_on"].first()
    assert where.to_dict() == {"bright": "surrogate"} | dict.fromkeys(finder.concept_names_, "black box")


def test_a_discovered_concept_is_proposed_for_a_withheld_one(discovered):
    images, truth = draw(400)
    scm = wb.ConceptSCM(rule, [], n_bootstraps=4, random_state=0).fit(images, truth[["A", "B"]])
    first = wb.propose(scm, images, truth[["A", "B"]], finder=discovered.explainer)[0]
    assert first.gain > 0.2 and abs(np.corrcoef(first.values, truth["C"])[0, 1]) > 0.8
