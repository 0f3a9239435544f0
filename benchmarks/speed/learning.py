"""The time to learn a graph of related concepts by PC, with its 20 bootstraps.

Each concept has up to three of the earlier ones as causes. In the dense case a hidden cause drives them all
too, so that no few of them separate a pair, and `misjoined` counts that cause's edges.
"""

import time
from itertools import product

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger

ROWS = 10_000


def world(count, hidden):
    rng = np.random.default_rng(0)
    signs, common, edges = np.zeros((ROWS, count)), hidden * rng.normal(size=ROWS), set()
    for k in range(count):
        parents = rng.permutation(k)[:3]
        push = signs[:, parents] @ (rng.uniform(0.4, 1, len(parents)) * rng.choice([-1, 1], len(parents)))
        signs[:, k] = np.sign(push + common + rng.logistic(size=ROWS))
        edges |= {frozenset((f"c{each}", f"c{k}")) for each in parents}
    return pd.DataFrame(signs > 0).add_prefix("c"), edges


def measure(count, kind):
    labels, edges = world(count, hidden=2 * (kind == "dense"))
    wb.learn_graph(labels.iloc[:, :3], n_bootstraps=0)  # imports
    start = time.process_time()
    found = set(map(frozenset, wb.learn_graph(labels, random_state=0).edges))
    return {"seconds": time.process_time() - start, "edges": len(found), "misjoined": len(found ^ edges)}


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for key in product((12, 30), ("sparse", "dense")):
        ledger.run(key, measure, *key)
