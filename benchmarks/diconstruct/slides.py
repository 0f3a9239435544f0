"""The table of the DiConStruct slides on the authors' CUB scores, concepts and graphs, and our default.

The photographs are not part of the authors' table, so the 21 other attributes stand in as the inputs.
"""

import json
from functools import cache

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.diconstruct.baselines import BASELINES, baseline
from benchmarks.scm.ledger import Ledger, data_folder
from whybox.checks.named_figures import leakage
from whybox.metrics.scores import true_positive_rate

SCORE = "is_Warbler_score"
GRAPHS = ("PC", "ICALiNGAM", "NO_TEARS", "no edges")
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


@cache
def birds(data):
    table, graphs = (
        pd.read_csv(data / "cub/cub.csv.gz"),
        json.loads((data / "cub/dags.json").read_text())["cub"],
    )
    concepts = [node for node in graphs["PC"]["nodes"] if node != SCORE]
    others = [name for name in table if name.endswith("_soft") and name.removesuffix("_soft") not in concepts]
    edges = {
        name: [(a, wb.SCORE if b == SCORE else b) for a, b in graphs[name]["edges"] if a != SCORE]
        for name in GRAPHS[:3]
    }
    return table, table[others], table[concepts], edges | {"no edges": []}


def figures(table, labels, concepts, output, task):
    """In per cent, on validation and test rows. `task` is the score whose true-positive rate is taken."""
    found = {}
    for part in ("val", "test"):
        rows = (table["train_val_test"] == part).to_numpy()
        if task is not None:
            found[f"task {part}"] = 100 * true_positive_rate(
                table["is_Warbler"].to_numpy()[rows], np.asarray(task)[rows]
            )
        if concepts is not None:
            found[f"concepts {part}"] = 100 * np.mean((concepts[rows] > 0.5) == labels.to_numpy()[rows])
        if output is not None:
            found[f"fidelity {part}"] = 100 - 100 * np.abs(output - table[SCORE])[rows].mean()
    return found


def explainer(data, variant, graph, seed):
    table, X, labels, edges = birds(data)
    scm = wb.ConceptSCM(graph=edges[graph], random_state=seed, **VARIANTS[variant])
    scm.fit(X, labels, scores=table[SCORE], holdout=table["train_val_test"] != "train")
    read, output = scm.transform(X, scores=table[SCORE]), scm.predict_proba(X, scores=table[SCORE])[:, 1]
    test = scm.evidence(X[table["train_val_test"] == "test"], scores=table[SCORE])
    return figures(table, labels, read.to_numpy(), output, table[SCORE]) | {"leakage": 100 * leakage(test)}


def rival(data, name, seed):
    table, X, labels, _ = birds(data)
    goals, split = {"target": table["is_Warbler"], "score": table[SCORE]}, table["train_val_test"].to_numpy()
    concepts, output = baseline(name, (X - X.mean()) / X.std(), labels, goals, split, seed)
    goal = BASELINES[name][1]
    task = output if goal == "target" else table[SCORE] if name == "distilled bottleneck" else None
    return figures(table, labels, concepts, output if goal == "score" else None, task)


def constant(data):
    table, _, labels, _ = birds(data)
    train = table["train_val_test"] == "train"
    commonest = np.tile(labels[train].mean(), (len(table), 1))
    return figures(table, labels, commonest, table[SCORE][train].median(), None)


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    ledger.run(["a constant", 0], constant, data)
    for seed, graph in enumerate(GRAPHS):
        for variant in VARIANTS:
            ledger.run([variant, graph], explainer, data, variant, graph, seed)
        for name in BASELINES:
            ledger.run([name, seed], rival, data, name, seed)
