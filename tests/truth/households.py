"""Households whose traits go together, and a model whose formula is known."""

import numpy as np
import pandas as pd
from scipy.special import expit

import whybox as wb

RULES = {"big": "rooms > 4", "damp": "damp == 'yes'", "old": "built < 1950", "remote": "distance > 20"}


def households(count=900, seed=0):
    rng = np.random.default_rng(seed)
    built, rooms = rng.integers(1880, 2020, count), rng.integers(1, 9, count)
    damp = rng.random(count) < 0.08 + 0.45 * (built < 1950) + 0.4 * (rooms > 4)
    columns = {"rooms": rooms, "built": built, "damp": np.where(damp, "yes", "no")}
    return pd.DataFrame(columns | {"distance": rng.gamma(3, 6, count)})


def claims(rows):
    """It never reads `built`."""
    return expit(2 * (rows.damp == "yes") + 0.2 * rows.rooms + rows.distance / 30 - 2.5).to_numpy()


def fit(model=claims, X=None, concepts=RULES, **settings):
    X = households() if X is None else X
    return wb.ConceptSCM(model, n_bootstraps=3, random_state=0, **settings).fit(X, concepts)


def effect(scm, X, concept, kind="total"):
    return scm.effects(X).query("concept == @concept and kind == @kind").iloc[-1]
