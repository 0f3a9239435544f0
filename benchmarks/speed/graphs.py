"""Large graphs: 64 concepts joined in every way, and concepts of 20 values. Each case has its own process."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import whybox as wb
from benchmarks.ledger import Ledger

FIT_ROWS = 3000


def world(count, values, rows, edges):
    """Each concept follows a random sum of its parents, and shows in a column of its own."""
    rng = np.random.default_rng(0)
    codes, levels = np.zeros((rows, count), dtype=int), np.zeros((rows, count))
    for k in range(count):
        parents = [cause for cause, effect in edges if effect == k]
        push = levels[:, parents] @ rng.normal(0, 2 / np.sqrt(len(parents) + 1), len(parents))
        codes[:, k] = pd.qcut(push + rng.logistic(size=rows), values, labels=False)
        levels[:, k] = 2 * codes[:, k] / (values - 1) - 1
    X = pd.DataFrame(levels + rng.normal(0, 0.5 / values, levels.shape)).add_prefix("x")
    outcome = levels @ rng.normal(0, 3 / np.sqrt(count), count) + rng.logistic(size=rows) > 0
    model = HistGradientBoostingClassifier(max_depth=4, random_state=0).fit(X[:FIT_ROWS], outcome[:FIT_ROWS])
    graph = [(f"c{cause}", f"c{effect}") for cause, effect in edges]
    scm = wb.ConceptSCM(model, graph, random_state=0)
    return X[FIT_ROWS:], scm.fit(X[:FIT_ROWS], pd.DataFrame(codes[:FIT_ROWS]).add_prefix("c"))


def measure(case, rows):
    count, values, edges = CASES[case]
    X, scm = world(count, values, FIT_ROWS + rows, edges)
    start = time.process_time()
    scm.explain(X)
    seconds = time.process_time() - start
    return {
        "rows_a_second": rows / seconds,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def apart(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


CASES = {
    "64 binary, all 2,016 edges": (64, 2, list(combinations(range(64), 2))),
    "6 of 20 values, in a chain": (6, 20, [(k, k + 1) for k in range(5)]),
}
ROWS = (200, 500)

if __name__ == "__main__":
    ledger = Ledger(__file__)
    for name, rows in zip(CASES, ROWS, strict=True):
        ledger.run((name, rows, "explain"), apart, name, rows)
