"""The second release's stored runs, and what is asked of them beyond what the first could answer."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from releases import frozen
from releases.answers import SHOWN, Case, _explained, _fields, _inputs, answers, flattened

import whybox as wb

FOLDER = Path(__file__).with_name("release-2")


def applicants(count, seed):
    """A table with a ratio, a one-hot group, a band that follows a number, and gaps."""
    rng = np.random.RandomState(seed)
    price, owns, age = 100 * rng.randint(10, 40, count), rng.rand(count) < 0.4, rng.randint(20, 70, count)
    amount = 50 * (price * rng.uniform(0.3, 1, count) // 50).astype(int)
    columns = {
        "amount": amount,
        "price": price,
        "share": amount / price,
        "income": rng.normal(150, 40, count).round(),
        "assets": np.where(rng.rand(count) < 0.1, np.nan, 500.0 * rng.poisson(2 + 6 * owns)),
        "owns": owns.astype(int),
        "rents": 1 - owns,
        "records": rng.choice(["no", "yes"], count, p=[0.75, 0.25]),
        "age": age,
        "band": np.where(age < 35, "young", "older"),
    }
    return pd.DataFrame(columns, index=rng.permutation(count) + 100)


def default_risk(X):
    logit = 4 * X["share"] + 1.8 * (X["records"] == "yes") - 0.012 * X["income"] - 0.6 * X["owns"]
    return frozen.sigmoid(logit - X["assets"].fillna(0) / 5000 - 0.4)


def rate(X):
    """A regressor: the interest rate, in per cent."""
    return (5 + 6 * X["share"] + 3 * (X["records"] == "yes") - X["income"] / 100).to_numpy()


APPLICANTS, STROKES = applicants(60, 5), frozen.strokes(60, 5)[0]
CASES = {
    "rules": Case(default_risk, APPLICANTS),
    "labels": Case(frozen.fraud, *frozen.orders(60, 5)),
    "mined": Case(default_risk, APPLICANTS),
    "quantity": Case(rate, APPLICANTS, scales=("probability",)),
    "images": Case(frozen.read_strokes, STROKES),
}
DECISIONS = {"rules": ("bad", "good"), "labels": ("fraud", "fine"), "quantity": ("high", "low")}


def all_answers(name, explainer, with_model):
    case = CASES[name]
    X, where = case.X[:SHOWN], "with the model" if with_model else "without the model"
    found = {"flows_": explainer.flows_.to_dict(), "locate": explainer.locate(X)}
    if name != "images":
        found["rules_"] = {key: _fields(each, "rule change reason") for key, each in explainer.rules_.items()}
    if with_model and name in DECISIONS:
        found["reasons"] = explainer.reasons(case.X[:12], against=DECISIONS[name][0])
    if name != "mined":
        return answers(explainer, case, with_model) | dict(flattened(found, where))
    found |= _fields(explainer, "concept_names_ descriptions_ classes_ holdout_")
    found["transform"] = explainer.transform(X)
    if with_model:  # discovered rules have no surrogate
        found |= {"explain": _explained(explainer.explain(X)), "effects": explainer.effects(X)}
        found["edited"] = _inputs(explainer.what_if(X, {"c0": 1}).inputs)
    return dict(flattened(found, where))


def keys(value, name, depth):
    """The paths of a JSON value's keys, down to `depth`. The members of a list share one path."""
    if isinstance(value, list):
        return {path for each in value for path in keys(each, name, depth)}
    if isinstance(value, dict) and depth:
        return {name}.union(*(keys(each, f"{name} / {key}", depth - 1) for key, each in value.items()))
    return {name}


def json_keys(name, explainer):
    """What a program may look up in the JSON of an explanation, an audit and a report."""
    X = CASES[name].X
    report = wb.report(explainer, X)
    return sorted(
        keys(json.loads(explainer.explain(X[:SHOWN]).to_json()), "explain", 2)
        | keys(report.audit.to_dict(), "audit", 2)
        | keys(report.summary, "report", 2)
    )
