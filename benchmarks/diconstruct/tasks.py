"""The data sets of the slides' table, each in the same form."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch

import whybox as wb
from benchmarks.scm import tasks

LEARNERS = {"PC": "pc", "ICALiNGAM": "lingam", "NO_TEARS": "notears"}
BIRD_SCORE = "is_Warbler_score"


@dataclass(frozen=True)
class Case:
    X: pd.DataFrame
    labels: pd.DataFrame  # every row's, for scoring
    given: pd.DataFrame  # those that a fit may see
    target: np.ndarray
    score: np.ndarray
    split: np.ndarray
    graphs: dict[str, Any]


def birds(data):
    """The authors' table has no photographs, so the 21 other attributes stand in as the inputs."""
    table, dags = (
        pd.read_csv(data / "cub/cub.csv.gz"),
        json.loads((data / "cub/dags.json").read_text())["cub"],
    )
    concepts = [node for node in dags["PC"]["nodes"] if node != BIRD_SCORE]
    others = [name for name in table if name.endswith("_soft") and name.removesuffix("_soft") not in concepts]
    graphs = {
        name: [(a, wb.SCORE if b == BIRD_SCORE else b) for a, b in dags[name]["edges"] if a != BIRD_SCORE]
        for name in LEARNERS
    }
    columns = (table[name].to_numpy() for name in ("is_Warbler", BIRD_SCORE, "train_val_test"))
    return Case(table[others], table[concepts], table[concepts], *columns, graphs | {"no edges": []})


def learned(X, labels, given, target, score, split):
    known = given[split == "train"].dropna()
    known = known.loc[:, known.nunique() > 1]
    graphs = {
        name: wb.learn_graph(known, method, n_bootstraps=0, random_state=0)
        for name, method in LEARNERS.items()
    }
    return Case(X, labels, given, target, score, split, graphs | {"no edges": []})


def rare(task):
    """A tenth of the rows keep their labels, and teachers fill the rest."""
    X = pd.get_dummies(task.X, dtype=float)
    given = task.concepts.sample(frac=0.1, random_state=0).reindex(X.index)
    return learned(X.fillna(X.mean()), task.concepts, given, task.target, task.scores[:, 1], task.split)


def cells(data):
    """Monocytes against the rest, with the six attributes that have two values.

    The inputs are the features of a second CNN, which was trained on the classes and then frozen.
    """
    task = tasks.wbcatt(data)
    pixels, train = torch.tensor(task.X), task.split == "train"
    reader = tasks.small_cnn(pixels[train], torch.tensor(task.target[train]), steps=300, seed=1)[:-1]
    with torch.no_grad():
        X = pd.DataFrame(torch.cat([reader(part) for part in pixels.split(256)]).numpy()).add_prefix("x")
    labels = task.concepts.loc[:, task.concepts.nunique() == 2].apply(
        lambda each: each.factorize(sort=True)[0]
    )
    monocyte = task.settings["classes"].index("monocyte")
    return learned(X, labels, labels, (task.target == monocyte) * 1, task.scores[:, monocyte], task.split)


CASES = {
    "cub": birds,
    "wbcatt": cells,
    "myocardial_infarction, neural": lambda data: rare(tasks.myocardial_infarction(data, "neural")),
    "myocardial_infarction, boosted": lambda data: rare(tasks.myocardial_infarction(data, "boosted")),
    "ai4i2020, neural": lambda data: rare(tasks.ai4i2020(data, "neural")),
    "ai4i2020, boosted": lambda data: rare(tasks.ai4i2020(data, "boosted")),
}


@cache
def case_of(name, data):
    return CASES[name](data)
