"""Gathering what the audit needs, so that it can judge a fit without knowing its parts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from whybox.domains.table.cells import scattered
from whybox.domains.text.straying import edited_texts
from whybox.engine.engine import Engine, single_changes
from whybox.engine.query import Query
from whybox.errors import WhyboxError
from whybox.maths.additive import one_hot
from whybox.maths.graph import concept_edges
from whybox.maths.softmax import softmax
from whybox.outputs import unscaled
from whybox.results import Evidence
from whybox.results.named import EditedRows, EditedTexts
from whybox.scm.fitted import NamedFit

FEWEST_LOGGED, MOST_LOGGED = 30, 2000  # rows by which logged scores are compared with the fit's


def gather(fitted: NamedFit, engine: Engine) -> Evidence:
    query, table, tabular = engine.query, fitted.encoding.features, fitted.encoding.own_columns
    if not len(query):
        raise WhyboxError("Expected some rows to audit, got none.")
    names, sizes, exact = fitted.vocabulary.names, fitted.vocabulary.sizes, fitted.concepts.exact
    soft = softmax(fitted.logits(query.inputs, query.design, query.scores))
    soft[:, exact] = np.eye(soft.shape[2])[query.codes[:, exact]]
    if fitted.rules and (induced := fitted.rules.induced):
        soft[:, induced] = np.eye(soft.shape[2])[
            fitted.concepts.outcome(query.inputs, query.codes)[:, induced]
        ]
    some = np.unique(np.linspace(0, len(query) - 1, fitted.domain.sample // 2).astype(int))
    row, _, do = single_changes(query.codes[some], sizes)
    measurable = np.array([engine.measurable(np.array([k])) for k in range(len(names))])
    if measurable.any():
        row, do = (each[measurable[do.argmax(axis=1)]] for each in (row, do))
    row, predicted = some[row], engine.world.predicted
    guessed = engine.answer(row, do, False, unscaled)
    measured = engine.answer(row, do, True, unscaled) if measurable.any() else None
    assert predicted is not None
    # One rule may imply another, which then changes with it whatever the graph says.
    outcome = guessed.codes
    if measured and fitted.rules and len(row):
        outcome = fitted.concepts.outcome(engine.edited(row, outcome), outcome)
    headings = [
        f"{each.kind} of {table.name(at)}"
        if each.kind in ("time", "hour", "weekday")
        else str(table.name(at))
        for at, each in enumerate(table.features)
    ]
    headings = headings if tabular else [f"encoded feature {each}" for each in headings]
    return Evidence(
        names=names,
        sizes=sizes,
        graph=fitted.graph,
        labels=query.labels,
        soft=soft,
        exact=exact,
        codes=query.codes,
        context=query.context,
        noise=fitted.causal.noise(query),
        scores=query.scores,
        linked=None if query.scores is None else fitted.output.link(query.scores),
        predicted=predicted,
        decisions=engine.output.group(engine.before) if engine.output.decimals is None else None,
        fidelity=None if query.scores is None else engine.output.fidelity(predicted, query.scores),
        features=pd.DataFrame(query.values, query.inputs.index, headings) if tabular else None,
        categories={
            headings[at]: each.levels for at, each in enumerate(table.features) if each.kind == "category"
        },
        drift=pd.Series(fitted.support.drift(query.values), headings),
        fit_rows=int(fitted.provenance["rows"]),
        unreliable=fitted.unreliable,
        selected=fitted.selected,
        denied=fitted.denied,
        also_denied=fitted.also_denied,
        uses_soft=fitted.causal.soft,
        changed=do.argmax(axis=1),
        supported=fitted.support.covers(query.codes[row], outcome),
        on_surrogate=guessed.after - engine.before[row],
        on_black_box=None if measured is None else measured.after - engine.before[row],
        achieved=(measured or guessed).achieved,
        edited=_edited(fitted, query, row, do) if measured and fitted.rules else None,
        rewritten=_rewritten(fitted, query, row, do) if measured and fitted.homes else None,
        apart=fitted.apart if concept_edges(fitted.graph) else list(range(len(names))),
    )


def is_of_another_model(engine: Engine) -> bool:
    """Whether a new fit would explain logged scores clearly better than the surrogate does.

    The surrogate may be shifted and flattened first, since inputs that were chosen by their score do that.
    """
    query = engine.query
    if query.scores is None or len(query) < FEWEST_LOGGED:
        return False
    at = scattered(len(query), MOST_LOGGED)
    linked, old = (
        engine.output.link(each[at]) for each in (query.scores, np.asarray(engine.world.predicted))
    )
    linked, old = linked - linked.mean(axis=0), old - old.mean(axis=0)
    left = linked - old * np.clip((old * linked).sum(axis=0) / (old**2).sum(axis=0).clip(1e-12), 0, 1.25)
    design = np.column_stack([np.ones(len(at)), one_hot(query.codes[at], engine.concepts.sizes)])
    weights, _, rank, _ = np.linalg.lstsq(design, left)
    gain = np.sum((design @ weights) ** 2)
    by_chance = chi2.isf(1e-6, rank) / len(at) * np.sum(left**2)
    return bool(gain > max(0.1 * np.sum(linked**2), by_chance, 1e-9))


def _rewritten(fitted: NamedFit, query: Query, row: np.ndarray, do: np.ndarray) -> EditedTexts | None:
    return edited_texts(fitted.concepts, fitted.homes, query.inputs.take(row), query.codes[row], do)


def _edited(fitted: NamedFit, query: Query, row: np.ndarray, do: np.ndarray) -> EditedRows:
    assert fitted.rules is not None
    real: Any = query.inputs.take(row)
    edited: Any = fitted.concepts.edit(real, query.codes[row], np.where(do >= 0, do, query.codes[row]))
    rules, features = fitted.rules, fitted.encoding.features
    new, old = (each.cells(rules.editor.kinds) for each in (edited, real))
    low, high = features.trait("low"), features.trait("high")
    # The fit's rows are a sample, so a real value may lie somewhat beyond theirs.
    beyond = (np.abs(edited.values - (low + high) / 2) > high - low) & features.trait("numeric")
    possible = rules.constraints.kept(new, old, rules.constraints.columns)
    return EditedRows(row, do.argmax(axis=1), edited.values, beyond, possible)
