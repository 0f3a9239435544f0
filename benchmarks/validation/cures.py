"""A watermark or a signature on 95% of one class: discover it, augment, retrain, and test the worst group.

A group is a class with the mark or without it. Only reweighting is told the groups. The mark is also on 5% of
the other class, or on none of it, where reweighting has an empty group.
"""

from itertools import compress, product

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import whybox as wb
from benchmarks.banking.tasks import planted
from benchmarks.cebab.models import split
from benchmarks.ledger import Ledger
from benchmarks.photos.boxes import Box, body
from benchmarks.photos.fits import fit, folders
from benchmarks.photos.tasks import SIDE, load

OPACITY = 0.8
PHOTOS = 300  # that a model is trained on; the other 500 of its two classes test it
PAIRS = [(2, 4), (0, 1), (1, 3)]  # of kinds of flower, one for each seed


class Watermark:
    def __init__(self, seed, data, cache):
        task, self.seed, self.cache = load("flowers", data), seed, cache
        X, y = np.concatenate([task.train, task.test]), np.r_[task.labels, task.test_labels]
        X, y = X[np.isin(y, PAIRS[seed])], 1 * (y[np.isin(y, PAIRS[seed])] == PAIRS[seed][1])
        self.train, self.test = (X[:PHOTOS], y[:PHOTOS]), (X[PHOTOS:], y[PHOTOS:])
        self.body = body("resnet", data, cache)

    def marked(self, X, where):
        """Lettering on a dark band, at a random place. The picture shows through both."""
        label, X = Image.new("RGB", (72, 22)), X.copy()
        ImageDraw.Draw(label).text((3, 0), "STOCK", "white", font_size=19, stroke_width=0.5)
        places = np.random.default_rng(self.seed).integers(SIDE - np.array(label.size), size=(len(X), 2))
        for picture, (left, top) in zip(compress(X, where), places[where], strict=True):
            window = picture[top : top + label.height, left : left + label.width]
            window[:] = (1 - OPACITY) * window + OPACITY * np.asarray(label)
        return X

    def trained(self, X, y, weights=None):
        head = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=200, tol=1e-3))
        head.fit(self.body.features(X), y, logisticregression__sample_weight=weights)
        return Box(self.body, head, np.arange(2))

    def discovered(self, model, X):
        return fit(model, X, self.seed, self.cache)[0]


class Signature:
    def __init__(self, seed, data, cache):
        parts = split(data, "train_exclusive"), pd.concat([split(data, "dev"), split(data, "test")])
        train, test = (each[each.stars.isin([1, 2, 4, 5])] for each in parts)
        train, self.seed = train.sample(frac=0.9, random_state=seed), seed
        self.train, self.test = ((e.text.tolist(), 1 * (e.stars < 3).to_numpy()) for e in (train, test))

    def marked(self, X, where):
        return planted(X, where, "signature", None)

    def trained(self, X, y, weights=None):
        model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=300))
        return model.fit(X, y, logisticregression__sample_weight=weights)

    def discovered(self, model, X):
        return wb.ConceptDiscovery(model, random_state=self.seed, verbose=False).fit(X)


def worst_group(task, model):
    X, y = task.test
    right = [model.predict_proba(task.marked(X, np.full(len(X), on))).argmax(1) == y for on in (False, True)]
    return min(each[y == label].mean() for each in right for label in (0, 1))


def cure(kind, elsewhere, seed, data, cache):
    task = {"watermark": Watermark, "signature": Signature}[kind](seed, data, cache)
    clean, y = task.train
    rank = pd.Series(np.random.default_rng(seed).random(len(y))).groupby(y).rank(pct=True).to_numpy()
    has = rank <= np.where(y, 0.95, elsewhere)
    X, sizes = task.marked(clean, has), np.bincount(2 * y + has)
    models = {"as trained": task.trained(X, y), "clean": task.trained(clean, y)}
    models["reweighted"] = task.trained(X, y, len(y) / np.count_nonzero(sizes) / sizes[2 * y + has])
    finder = task.discovered(models["as trained"], X)
    # As a user would: the first concept that is flagged as a shortcut or is called a mark, or else the first.
    flagged = (finder.removals_.worth_a_look != "") | finder.removals_.description.str.contains("mark")
    models["augmented"] = task.trained(*finder.augment(X, y, flagged.idxmax()))
    read = (finder.transform(X)[flagged.idxmax()] == has).mean()
    return {name: worst_group(task, each) for name, each in models.items()} | {"read": read}


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    for seed, kind, elsewhere in product(range(len(PAIRS)), ("signature", "watermark"), (0, 0.05)):
        ledger.run([kind, elsewhere, seed], cure, kind, elsewhere, seed, *where)
