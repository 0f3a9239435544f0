"""Applicants whose true risk is known, and models that depart from it in stated ways."""

import numpy as np
import pandas as pd
from scipy.special import expit

import whybox as wb

RULES = {
    "arrears": "arrears == 'yes'",
    "abroad": "abroad == 1",
    "freelance": "job == 'freelance'",
    "in debt": "debt > 0",
}


def applicants(count, seed, freelance=0.3, arrears=0.3):
    """Freelancers are more often in debt."""
    rng = np.random.default_rng(seed)
    free = rng.random(count) < freelance
    return pd.DataFrame(
        {
            "arrears": np.where(rng.random(count) < arrears, "yes", "no"),
            "abroad": 1 * (rng.random(count) < 0.3),
            "job": np.where(free, "freelance", "fixed"),
            "debt": (rng.random(count) < 0.2 + 0.6 * free) * rng.integers(1, 900, count),
            "age": rng.integers(20, 70, count),
        }
    )


def risk(X, arrears=0.1, abroad=0.0, debt=0.3):
    late, owing = X["arrears"] == "yes", X["debt"] > 0
    return (0.1 + arrears * late + abroad * X["abroad"] + debt * owing + (X["age"] - 45) / 300).to_numpy()


def overconfident(X):
    return expit(2 * np.log(risk(X) / (1 - risk(X))))


def drawn(chances, seed):
    return 1 * (np.random.default_rng(seed).random(len(chances)) < chances)


def explained(model, graph=None, **settings):
    scm = wb.ConceptSCM(model, graph, n_bootstraps=3, random_state=0, **settings)
    return scm.fit(applicants(400, 0), RULES)


def in_units(model, factor):
    return explained(lambda rows: factor * model(rows), output_kind="quantity")
