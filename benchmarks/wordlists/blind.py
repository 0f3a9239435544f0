"""The effect of a list of words on models that are blind to them, and on the same models with sight.

    python -m benchmarks.wordlists.blind DATA

A blind model strikes the words out with a regular expression of its own, or has no weight on them. So it
still sees whatever else an edit does to spaces, punctuation, articles and neighbouring words.
"""

import re
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import whybox as wb
from benchmarks.cebab.models import remembering
from benchmarks.ledger import Ledger, data_folder

FITTED, TESTED = 400, 200
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MOST_TOKENS = 64  # that it reads, so most film reviews are cut short
LISTS = {
    "cebab": [
        "not, never",
        "excellent, awful, amazing",
        "waiter, waitress, server",
        "go back, highly recommend",
    ],
    "imdb_pairs": ["he, his, him", "she, her", "not, never", "bad, worst, awful"],
    "banking77": ["please, thanks", "top-up, topped up", "not, never", "card, cards"],
}


@cache
def corpus(data, name):
    """Training texts, their labels, and test texts."""
    if name == "imdb_pairs":
        train, test = (pd.read_csv(data / name / f"{e}.tsv.gz", sep="\t") for e in ("train", "test"))
        return train.Text[::2], train.Sentiment[::2], test.Text[::2]
    first = "train_exclusive" if name == "cebab" else "train"
    train, test = (pd.read_csv(data / name / f"{each}.csv.gz") for each in (first, "test"))
    labels = train.stars > 3 if name == "cebab" else train.category.str.contains("declined|fail|not_|wrong")
    return train.text, labels, test.text


def struck(texts, pattern):
    return [" ".join(pattern.sub(" ", each).split()) for each in texts] if pattern else list(texts)


def linear(texts, labels, pattern, **features):
    pipeline = make_pipeline(TfidfVectorizer(min_df=2, **features), LogisticRegression(C=10, max_iter=300))
    pipeline.fit(struck(texts, pattern), labels)
    return lambda some: pipeline.predict_proba(struck(some, pattern))


def characters(texts, labels, pattern):
    """It reads letter case and punctuation too."""
    return linear(texts, labels, pattern, analyzer="char_wb", ngram_range=(2, 4), lowercase=False)


def pairs(texts, labels, pattern):
    """It has no feature that holds a listed word, so an edit makes and breaks the pairs around one."""
    known = TfidfVectorizer(min_df=2, ngram_range=(1, 2)).fit(texts).vocabulary_
    listed = set(re.findall(r"\w\w+", pattern.pattern)) if pattern else set()
    kept = [each for each in known if listed.isdisjoint(each.split())]
    return linear(texts, labels, None, ngram_range=(1, 2), vocabulary=kept)


@cache
def _network():
    from transformers import pipeline

    classify = pipeline("text-classification", SENTIMENT, truncation=True, max_length=MOST_TOKENS)
    return remembering(
        lambda texts: np.array(
            [e["score"] if e["label"] == "POSITIVE" else 1 - e["score"] for e in classify(texts)]
        )
    )


def distilbert(texts, labels, pattern):
    return lambda some: _network()(struck(some, pattern))


MODELS = {"words": linear, "characters": characters, "pairs": pairs, "distilbert": distilbert}


def measure(data, name, listed, model):
    texts, labels, unseen = corpus(data, name)
    words, unseen = listed.split(", "), list(unseen.sample(TESTED, random_state=0))
    pattern = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(re.sub('[ -]', '[ -]', each) for each in words)})(?!\w)")
    found = {}
    for sight, hidden in (("blind", pattern), ("sighted", None)):
        scm = wb.ConceptSCM(MODELS[model](texts, labels, hidden), random_state=0)
        scm.fit(list(texts.sample(FITTED, random_state=0)), {"listed": words})
        found[sight] = scm.effects(unseen).effect.iloc[-1]
        if hidden:
            off, on = (scm.what_if(unseen, {"listed": value}).after[:, 1] for value in (0, 1))
            found["share of texts moved by 0.05"] = np.mean(np.abs(on - off) > 0.05)
    return found


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for model, name in product(MODELS, LISTS):
        for listed in LISTS[name]:
            ledger.run((name, listed, model), measure, data, name, listed, model)
