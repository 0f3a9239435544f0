"""A wide planted table with a boosted model, and a stopwatch that also reads the peak memory (on Linux)."""

import ctypes
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

FEATURES = 50


class Counted:
    """A model that keeps count of the rows that it is asked, and of the time that they take."""

    def __init__(self, model):
        self.model, self.rows, self.seconds = model, 0, 0.0

    def __call__(self, X):
        start = time.process_time()
        answers = self.model.predict_proba(X)
        self.rows, self.seconds = self.rows + len(X), self.seconds + time.process_time() - start
        return answers


def wide_world(rows, concepts=10, seed=0):
    """Inputs, labels, graph and model. Two concepts in three have a parent, among the five before them."""
    rng, rows = np.random.default_rng(seed), rows + 10_000
    codes, graph, values = np.zeros((rows, concepts), dtype=int), [], rng.normal(0, 0.5, (rows, FEATURES))
    for k in range(concepts):
        push = 0
        if k % 3:
            parent = rng.integers(max(k - 5, 0), k)
            graph.append((f"c{parent}", f"c{k}"))
            push = 2 * codes[:, parent] - 1
        codes[:, k] = rng.random(rows) < expit(push)
        values[:, rng.choice(FEATURES, 4, replace=False)] += codes[:, [k]] * rng.choice([-1, 1], 4)
    outcome = rng.random(rows) < expit((codes - 0.5) @ rng.normal(0, 4 / np.sqrt(concepts), concepts))
    X, labels = pd.DataFrame(values).add_prefix("x"), pd.DataFrame(codes).add_prefix("c")
    model = HistGradientBoostingClassifier(early_stopping=False, random_state=seed).fit(
        X[-10_000:], outcome[-10_000:]
    )
    return X[:-10_000], labels[:-10_000], graph, model


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def timed(work, counted=None):
    """CPU seconds of `work()`, and its memory; with `counted`, the model's share too."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier work freed would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    rows, seconds = (counted.rows, counted.seconds) if counted else (0, 0)
    held, start = megabytes("VmRSS"), time.process_time()
    work()
    figures = {"seconds": time.process_time() - start, "peak_mb": megabytes("VmHWM")}
    figures["added_mb"] = figures["peak_mb"] - held
    return figures | (
        {"queries": counted.rows - rows, "model_seconds": counted.seconds - seconds} if counted else {}
    )
