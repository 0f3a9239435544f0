"""Support tickets with planted concepts, and models that read them."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb

encoder = HashingVectorizer(n_features=128).transform
WORDS = {"refund": ["refund", "money back"]}
OPENINGS = ["My parcel came on day {}.", "I ordered {} lamps.", "This is about order {}."]
TONES = [["Thanks for your help.", "You have been kind."], ["I am furious.", "This is a disgrace."]]
DEMANDS = ["", " I want a refund.", " Give me my money back."]


def has(texts, *phrases):
    return np.array([any(each in str(text).lower() for each in phrases) for text in texts])


def urgency(texts):
    return expit(-2 + 2.0 * has(texts, *WORDS["refund"]) + 1.5 * has(texts, "furious", "disgrace"))


def triage(rows):
    return expit(np.log(1 / (1 / urgency(rows["note"]) - 1)) + (np.asarray(rows["amount"]) > 60))


def tickets(count, seed):
    rng = np.random.default_rng(seed)
    angry, vip = rng.integers(2, size=(2, count))
    notes = [
        f"{rng.choice(OPENINGS).format(rng.integers(900))} {rng.choice(TONES[each])}"
        + rng.choice(DEMANDS, p=[0.6, 0.2, 0.2])
        for each in angry
    ]
    columns = {"amount": rng.uniform(0, 100, count), "note": notes, "spend": rng.normal(2 * vip, 0.8)}
    index = pd.RangeIndex(count) + 1000
    return pd.DataFrame(columns, index), pd.DataFrame({"angry": angry, "vip": vip}, index)


(X, LABELS), (NEW, NEW_LABELS) = tickets(160, 0), tickets(50, 1)


def fit(model, inputs, concepts, **settings):
    return wb.ConceptSCM(model, n_bootstraps=3, random_state=0, **settings).fit(inputs, concepts)


def reloaded(scm, path, model, **callables):
    wb.save(scm, path / "run.whybox")
    return wb.load(path / "run.whybox", model, **callables)
