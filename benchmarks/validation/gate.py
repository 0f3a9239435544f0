"""Does the gate fail a model with a bias by sex, and pass one with none? Each seed audits 500 people."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import adult

TOLERANCE, ROWS, SEEDS = 0.02, 500, 20
UNREAD = ["sex", "relationship"]  # the second, as in "Wife", follows an edit of the first
BIASES = {
    "twice the tolerance": lambda X: 2,
    "twice, up for half and down for the rest": lambda X: np.where(X.age % 2, 2, -2),
    "half the tolerance": lambda X: 0.5,
    "none": lambda X: 0,
}


@cache
def blind(data):
    task = adult(data)
    y = pd.read_csv(data / "adult/train.csv.gz").income[task.train.index]
    return clone(task.model).fit(task.train.drop(columns=UNREAD), y)


@cache
def explained(bias, data):
    def model(X):
        score = 0.05 + 0.9 * blind(data).predict_proba(X.drop(columns=UNREAD))[:, 1]
        return score + TOLERANCE * BIASES[bias](X) * (X.sex == "Male").to_numpy()

    concepts = {"male": "sex == 'Male'", "no degree": "education_num < 13", "young": "age < 30"}
    return wb.ConceptSCM(model, random_state=0).fit(adult(data).train[:4000], concepts)


def gated(bias, seed, data):
    X = adult(data).test.sample(ROWS, random_state=seed)
    found = wb.audit(explained(bias, data), X, expect={"male": "no effect"}, tolerance=TOLERANCE)
    return {"failed": found.failed, "verdict": found.expectations[0].verdict}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for key in product(BIASES, range(SEEDS)):
        ledger.run(key, gated, *key, data)
