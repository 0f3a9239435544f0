"""What is asked of each stored run, through the public interface alone, as named JSON values."""

import gzip
import io
import json
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from releases import frozen

import whybox as wb
from whybox.cli import main

FOLDER = Path(__file__).with_name("format-1")
SHOWN = 6  # the inputs whose answers are kept one by one
AUDITED = ("completeness", "fidelity", "concept_accuracy", "achieved", "confirmed", "agreement", "coverage")


class Case(NamedTuple):
    model: Any
    X: Any
    labels: pd.DataFrame | None = None
    callables: Callable[[Any], dict[str, Any]] = lambda model: {}
    logged: bool = False  # is it asked with scores= where it has no model?
    tolerance: float = 1e-5
    scales: tuple[str, ...] = ("probability", "log-odds", "threshold")


def _finder(model):
    return {"editor": wb.load(FOLDER / "grey.whybox", model)}


LOANS, READINGS, STROKES = frozen.applications(60, 5), frozen.readings(60, 5), frozen.strokes(60, 5)
CASES = {
    "named": Case(frozen.risk, *LOANS),
    "frame": Case(frozen.fraud, *frozen.orders(60, 5)),
    "array": Case(frozen.grade, *READINGS),
    "logged": Case(frozen.risk, *LOANS, logged=True),
    "hard": Case(frozen.verdict, *LOANS, scales=("probability", "threshold")),
    "global": Case(frozen.grade, *READINGS),
    "local": Case(frozen.risk, *LOANS, logged=True),
    "patches": Case(frozen.read_strokes, *STROKES),
    "encoder": Case(frozen.toxicity, *frozen.messages(60, 5), lambda _: {"encoder": frozen.letters}),
    "editor": Case(frozen.risk, *LOANS, lambda _: {"editor": frozen.Clerk()}),
    "over-discovery": Case(frozen.read_strokes, STROKES[0], None, _finder),
    "command": Case(frozen.risk, LOANS[0]),
    # These pixels are integers, and an edited one may round the other way on another processor.
    "discovered": Case(frozen.read_bars, frozen.bars(60, 5), tolerance=5e-3),
    "grey": Case(frozen.read_strokes, STROKES[0]),
    "colour": Case(frozen.redness, frozen.discs(60, 5)),
    "nothing": Case(frozen.shrug, STROKES[0]),
    "custom": Case(frozen.read_strokes, STROKES[0]),
    "paper": Case(frozen.StrokeModule(), STROKES[0]),
}


def load(path, case, with_model):
    model = case.model if with_model else None
    return wb.load(path, model, **case.callables(model))


def stored(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


def answers(explainer, case, with_model, audited=True):
    X, named = case.X[:SHOWN], isinstance(explainer, wb.ConceptSCM)
    known = {"scores": case.model(X)} if case.logged and not with_model else {}
    found = _fields(explainer, "concept_names_ classes_ holdout_")
    found["transform"] = explainer.transform(X, **known)
    found["explain"] = _explained(explainer.explain(X, **known))
    values = explainer.concept_values_ if named else dict.fromkeys(explainer.concept_names_, (0, 1))
    singles = [{name: own[-1]} for name, own in values.items()]
    pairs = [{name: own[0] for name, own in list(values.items())[:2]}] if values else []
    for changes in singles + pairs:
        answer = explainer.what_if(X, changes, **known)
        found[f"what_if {changes}"] = _fields(
            answer, "before after lower upper concepts achieved measured_on"
        ) | {"inputs": _inputs(answer.inputs)}
    for scale in case.scales:
        found[f"effects {scale}"] = explainer.effects(X, scale=scale, **known)
    found |= _named(explainer, case, X, known) if named else _discovered(explainer, X[:3])
    if audited:
        given = {"scores": case.model(case.X), "concepts": case.labels} if named else {}
        figures = wb.audit(explainer, case.X, **given).figures
        found["audit"] = {name: each for name, each in figures.items() if name in AUDITED}
    return dict(flattened(found, "with the model" if with_model else "without the model"))


def command_answers(run, folder):
    """A table with the fit's own headings, read by what the run remembers of them."""
    table, found = folder / "loans.csv", {}
    frozen.loans(SHOWN, 5).assign(score=lambda rows: frozen.risk(rows).round(6)).to_csv(table, index=False)
    for asked in (["explain"], ["what-if", "--set", "behind=1"]):
        for model in ([], ["--model", "releases.frozen:risk"]):
            with redirect_stdout(io.StringIO()) as out:
                assert main([*asked, str(run), str(table), "--format", "csv", *model]) == 0
            frame = pd.read_csv(io.StringIO(out.getvalue()), dtype={"loan": str, "row": str})
            found[" ".join(asked + model)] = frame.drop(columns="sentence", errors="ignore")
    return dict(flattened(found, "whybox"))


def flattened(value, name):
    """(name, JSON value) pairs: one for each entry of a dict, and for each column of a frame."""
    if isinstance(value, pd.DataFrame):
        value = {"(index)": value.index.tolist()} | {each: value[each].tolist() for each in value}
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from flattened(each, f"{name} / {key}")
    else:
        yield name, _plain(value)


def _plain(value):
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return round(value, 7)
    return value if isinstance(value, str | int) else str(value)


def _fields(result, names):
    return {name: getattr(result, name) for name in names.split()}


def _inputs(inputs):
    if isinstance(inputs, pd.DataFrame):
        return {"columns": list(inputs), "dtypes": [each.kind for each in inputs.dtypes], "cells": inputs}
    if isinstance(inputs, np.ndarray):
        return {"dtype": str(inputs.dtype), "values": inputs / 255 if inputs.dtype == np.uint8 else inputs}
    return inputs


def _explained(explanations):
    found = _fields(explanations, "concepts alternatives before after lower upper decision")
    found["decision_after"] = explanations.output.decide(explanations.after)
    found |= _fields(explanations, "achieved measured_on threshold unexplained")
    found["paths"] = [[each.path for each in row.what_ifs] for row in explanations]
    found["indirect"] = [[each.indirect for each in row.what_ifs] for row in explanations]
    fewest = [row.fewest_changes for row in explanations]
    found["fewest_changes"] = [
        each and _fields(each, "changes after decision achieved measured_on") for each in fewest
    ]
    return found


def _named(scm, case, X, known):
    found = _fields(scm, "concept_values_ references_ feature_names_in_ completeness_")
    found |= _fields(scm, "mechanism threshold context immutable n_bootstraps random_state")
    found |= {"unreliable_": list(scm.unreliable_), "notes_": len(scm.notes_)}
    found["graph_"] = {"nodes": list(scm.graph_), "edges": sorted(scm.graph_.edges)}
    found["graph_"] |= {f"{cause} → {effect}": about for cause, effect, about in scm.graph_.edges(data=True)}
    found["attributions"] = scm.attributions(X, **known)
    found["predict_proba"] = scm.predict_proba(X, **known)
    if case.labels is not None:
        labelled = scm.explain(X, concepts=case.labels[:SHOWN], **known)
        found["explain with labels"] = _fields(labelled, "concepts after lower upper")
    return found


def _discovered(finder, X):
    found = _fields(finder, "descriptions_ n_concepts steps random_state")
    found["recipe"] = finder.recipe if isinstance(finder.recipe, str) else "custom"
    found["record_"] = _fields(finder.record_, "class_counts predictable cues consistency queries seed")
    found["ignored_"] = [_fields(each, "description goes_with changed region") for each in finder.ignored_]
    found["flips"] = _fields(finder.flips(X), "edits before after expected claims decoded decoded_after")
    found["transitions"] = _fields(finder.transitions(X), "shares decoded_shares measured_on")
    if finder.concept_names_:
        found["variants"] = _fields(finder.variants(X), "names steps probabilities")
    return found
