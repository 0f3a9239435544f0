"""The table of the DiConStruct slides, with our default and a constant, on six tasks."""

from functools import cache

import numpy as np
from sklearn.metrics import roc_curve

import whybox as wb
from benchmarks.diconstruct.baselines import BASELINES, baseline
from benchmarks.diconstruct.tasks import CASES, LEARNERS, case_of
from benchmarks.ledger import Ledger, data_folder

GRAPHS = (*LEARNERS, "no edges")
VARIANTS = {
    "global": {"mechanism": "global"},
    "global, independence": {"mechanism": "global", "independence": 1.0},
    "local": {"mechanism": "local"},
    "local, independence": {"mechanism": "local", "independence": 1.0},
    "local without the score": {"mechanism": "local", "local_score": False},
    "local without the score, independence": {
        "mechanism": "local",
        "local_score": False,
        "independence": 1.0,
    },
    "whybox's default": {},
}


def figures(case, concepts, output, task):
    """In per cent, on validation and test rows. `task` is the score whose true-positive rate is taken."""
    found = {}
    for part in ("val", "test"):
        rows = case.split == part
        if task is not None:
            false, true, _ = roc_curve(case.target[rows], task[rows], drop_intermediate=False)
            found[f"task {part}"] = 100 * true[false <= 0.05].max()
        if concepts is not None:
            found[f"concepts {part}"] = 100 * np.mean((concepts[rows] > 0.5) == case.labels.to_numpy()[rows])
        if output is not None:
            found[f"fidelity {part}"] = 100 - 100 * np.abs(output - case.score)[rows].mean()
    return found


def fitted(case, graph, seed, **settings):
    scm = wb.ConceptSCM(graph=case.graphs[graph], random_state=seed, **settings)
    return scm.fit(case.X, case.given, scores=case.score, holdout=case.split != "train")


def explainer(name, data, variant, graph, seed):
    case = case_of(name, data)
    scm, test = fitted(case, graph, seed, **VARIANTS[variant]), case.split == "test"
    read, output = (
        scm.transform(case.X, scores=case.score),
        scm.predict_proba(case.X, scores=case.score)[:, 1],
    )
    leak = 100 * wb.audit(scm, case.X[test], scores=case.score[test]).figures.get("leakage", 0.0)
    return figures(case, read.to_numpy(dtype=float), output, case.score) | {"leakage": leak}


@cache
def taught(name, data):
    """The labels that the baselines train on: those given, and the teachers' for the other rows."""
    case = case_of(name, data)
    if case.given.notna().all(axis=None):
        return case.given
    return fitted(case, "no edges", 0).transform(case.X, concepts=case.given, scores=case.score)


def rival(name, data, kind, seed):
    case = case_of(name, data)
    features, goals = (
        (case.X - case.X.mean()) / case.X.std().replace(0, 1),
        {"target": case.target, "score": case.score},
    )
    concepts, output = baseline(kind, features, taught(name, data), goals, case.split, seed)
    goal = BASELINES[kind][1]
    task = output if goal == "target" else case.score if kind == "distilled bottleneck" else None
    return figures(case, concepts, output if goal == "score" else None, task)


def constant(name, data):
    case = case_of(name, data)
    train = case.split == "train"
    return figures(
        case, np.tile(case.given[train].mean(), (len(train), 1)), np.median(case.score[train]), None
    )


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed, graph in enumerate(GRAPHS):
        for name in CASES:
            ledger.run([name, "a constant", 0], constant, name, data)
            for variant in VARIANTS:
                ledger.run([name, variant, graph], explainer, name, data, variant, graph, seed)
            for kind in BASELINES:
                ledger.run([name, kind, seed], rival, name, data, kind, seed)
