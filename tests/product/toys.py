"""Small data, with models that are formulas, so that stored runs meet the same model for ever."""

import numpy as np
import pandas as pd

FEATURES = ["debt", "income", "late", "region"]
CONCEPTS = ["stretched", "in_arrears", "job"]
GRAPH = [("job", "stretched"), ("stretched", "in_arrears")]


def loans(count, seed):
    rng = np.random.default_rng(seed)
    job = rng.choice(["none", "part", "full"], count)
    stretched = rng.random(count) < np.where(job == "none", 0.7, 0.3)
    in_arrears = rng.random(count) < np.where(stretched, 0.7, 0.15)
    table = pd.DataFrame(
        {
            "loan": [f"{number:05}" for number in range(count)],
            "debt": (2 * stretched + rng.normal(1, 0.35, count)).round(3),
            "income": (1.5 * (job == "part") + 3 * (job == "full") + rng.normal(1, 0.3, count)).round(3),
            "late": (3 * in_arrears + rng.normal(0, 0.5, count)).round(3),
            "region": rng.choice(["north", "south"], count),
            "stretched": np.where(stretched, "yes", "no"),
            "in_arrears": in_arrears.astype(int),
            "job": job,
        }
    )
    return table.assign(risk=risk(table).round(6))


def risk(table):
    logit = 0.7 * table["debt"] + 0.6 * table["late"] - 0.3 * table["income"] - 2
    return 1 / (1 + np.exp(-np.asarray(logit + 0.3 * (table["region"] == "south"), dtype=float)))


def other_risk(table):
    return 1 - risk(table)


def bars(count, seed):
    """Grey images of 12 × 12, with or without a bar at the top and a bar on the left."""
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 30, (count, 12, 12)).astype(np.uint8)
    top, left = rng.random((2, count)) < 0.5
    images[top, 1:3, 4:11] = 240
    images[left, 5:11, 1:3] = 240
    return images


def read_bars(images):
    """Probabilities of: no bar, the left one, the top one, both."""
    inks = (images[:, 1:3, 4:11].mean(axis=(1, 2)), images[:, 5:11, 1:3].mean(axis=(1, 2)))
    top, left = (1 / (1 + np.exp((128 - ink) / 20)) for ink in inks)
    return np.column_stack([(1 - top) * (1 - left), (1 - top) * left, top * (1 - left), top * left])


BAR_CLASSES = ["blank", "left", "top", "both"]
