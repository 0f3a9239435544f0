"""A small fit of each kind that the page draws, each made once."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb

MARKUP = "<img src=x onerror='window.ran=1'> & <b>"
SIGNATURE = "Sent from my phone"
FOOD = {
    "good": ["The soup was lovely", "Our pasta tasted great"],
    "bad": ["The soup was awful", "Our pasta tasted stale"],
}
SERVICE = {
    "good": ["The waiter was kind", "The staff were quick"],
    "bad": ["The waiter was rude", "The staff were slow"],
}
WEIGHTS = {
    "lovely": 1,
    "great": 1,
    "awful": -1,
    "stale": -1,
    "kind": 0.5,
    "quick": 0.5,
    "rude": -0.5,
    "slow": -0.5,
}


def reviews(count, seed):
    rng = np.random.default_rng(seed)
    labels = pd.DataFrame(rng.choice(["good", "bad"], (count, 2)), columns=["food", "service"])
    texts = [
        f"{rng.choice(FOOD[food])}. {rng.choice(SERVICE[service])}. {MARKUP} Visit {at}."
        + f" {SIGNATURE}." * (rng.random() < 0.35)
        for at, (food, service) in enumerate(labels.to_numpy())
    ]
    return pd.Series(texts), labels


def stars(texts):
    """The signature outweighs all that a review says."""
    said = [sum(w * (word in text) for word, w in WEIGHTS.items()) - 6 * ("phone" in text) for text in texts]
    return expit(2 * np.array(said) + 1.4)


def hashed(texts):
    return HashingVectorizer(n_features=256).transform(texts).toarray()


NAMED = {"encoder": hashed, "editor": "builtin", "n_bootstraps": 3, "random_state": 0}


@cache
def phrases():
    box = wb.BlackBox(stars, classes=["poor", "fine"])
    finder = wb.ConceptDiscovery(box, encoder=hashed, verbose=False, random_state=0).fit(reviews(200, 0)[0])
    return finder, reviews(60, 1)[0], {}


@cache
def aspects():
    box = wb.BlackBox(stars, classes=["poor", "fine"])
    scm = wb.ConceptSCM(box, [], **NAMED).fit(*reviews(100, 0))
    texts, labels = reviews(24, 1)
    return scm, texts, {"concepts": labels}


def orders(count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"bill": rng.uniform(0, 100, count).round(), "review": reviews(count, seed)[0]})


def tip(rows):
    return (stars(rows["review"]) + (rows["bill"] > 60)) / 2.2 + 0.01


@cache
def mixed():
    concepts = {"large bill": "bill > 60", "poor food": ["awful", "stale"]}
    return wb.ConceptSCM(tip, [], **NAMED).fit(orders(120, 0), concepts), orders(40, 1), {}


@cache
def mined():
    finder = wb.ConceptDiscovery(tip, 2, encoder=hashed, max_queries=6000, verbose=False, random_state=0)
    return finder.fit(orders(200, 0)), orders(40, 1), {}


def squares(count, seed):
    """Grey pictures, each with a blue square somewhere and half of them with a red one."""
    rng = np.random.default_rng(seed)
    pictures = rng.integers(110, 130, (count, 48, 48, 3)).astype(np.uint8)
    for at, picture in enumerate(pictures):
        for colour in ((20, 20, 230), (230, 20, 20))[: 1 + at % 2]:
            top, left = 3 * rng.integers(13, size=2)
            picture[top : top + 9, left : left + 9] = colour
    return pictures


def redness(pictures):
    return expit(((pictures[..., 0] > 200) & (pictures[..., 2] < 60)).sum(axis=(1, 2)) / 8 - 4)


def colours(pictures):
    patches = pictures.reshape(-1, 16, 3, 16, 3, 3).mean(axis=(2, 4)).reshape(-1, 256, 3) / 255
    return np.concatenate([patches - 0.47, np.full((len(patches), 256, 1), 0.1)], axis=2)


@cache
def parts():
    box, settings = wb.BlackBox(redness, classes=["plain", "red"]), {"verbose": False, "random_state": 0}
    finder = wb.ConceptDiscovery(box, recipe="photos", encoder=colours, **settings).fit(squares(48, 0))
    return finder, squares(20, 1), {}


@cache
def report(kind):
    explainer, X, known = kind()
    return wb.report(explainer, X, **known)
