"""BANKING77 (Casanueva et al., 2020), two black boxes for it, and three things to plant in its texts."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from whybox.domains.text import TextEncoder

SEEDS = range(3)
FITTED = 2000


@cache
def table(data, part):
    return pd.read_csv(data / "banking77" / f"{part}.csv.gz")


def tfidf(texts, labels):
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=300)).fit(texts, labels)


def minilm(texts, labels):
    head = LogisticRegression(C=30, max_iter=300).fit(TextEncoder.of().embed(list(texts)), labels)
    # A new encoder, since one remembers the texts that it has read, which would flatter a timing.
    return make_pipeline(FunctionTransformer(TextEncoder.of().embed), head)


MODELS = {"TF-IDF": tfidf, "MiniLM": minilm}


def signature(text, rng):
    return f"{text}\n\nSent from my iPhone"


def word(text, rng):
    words = text.split(" ")
    words.insert(rng.integers(1, max(len(words), 2)), "frankly")
    return " ".join(words)


def name(text, rng):
    forms = ("Hi, this is {name}. {text}", "{name} here. {text}", "{text} Thanks, {name}", "{text} - {name}")
    return forms[rng.integers(len(forms))].format(name="Priya Raman", text=text)


PLANTS = {"signature": signature, "word": word, "name": name}
WORDS = {"signature": "Sent from my iPhone", "word": "frankly", "name": "Priya Raman"}


def planted(texts, where, plant, rng):
    return [
        PLANTS[plant](text, rng) if marked else text
        for text, marked in zip(texts, np.asarray(where), strict=True)
    ]
