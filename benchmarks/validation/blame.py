"""Is a wrong reliance blamed first, beside a hard but sound slice; and is a sound model left alone?

Each seed draws two concepts. In the decoy's inputs, half of all labels are drawn at random, in training and
in testing. The faulty model is also trained on labels of which 40% or 80% were set to one class where the
other concept holds. The concepts are fitted once for each data set, and opened with each model.
"""

from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import whybox as wb
from benchmarks.cebab.models import ASPECTS, split
from benchmarks.ledger import Ledger
from benchmarks.photos.boxes import body, fitted
from benchmarks.photos.fits import fit, folders
from benchmarks.photos.marks import plant
from benchmarks.photos.tasks import load
from benchmarks.tabular.tasks import TASKS
from whybox.domains.image.parts.parts import Parts

SEEDS, NOISY = 20, 0.5
BIASED = {"faulty": 0.4, "very faulty": 0.8}
ROWS, TEXTS, PHOTOS = 3000, 1000, 300  # at most, with outcomes
WORDS = {
    "staff": "staff waiter waitress server",
    "we": "we our us",
    "praise": "great excellent delicious wonderful",
    "scorn": "bad terrible poor awful slow rude",
    "the place": "place restaurant",
    "atmosphere": "atmosphere ambiance ambience decor",
    "but": "but however",
}


class Task:
    """`X`, `y` and `has` are pairs: for training, and for testing. `has` has a column for each concept."""

    def mistakes(self, model, y):
        with TemporaryDirectory() as folder:
            wb.save(self.explainer, path := Path(folder) / "run.whybox")
            return wb.load(path, model).mistakes(self.X[1], y)


class Table(Task):
    def __init__(self, name, data, cache):
        task, (file, target) = TASKS[name](data), {"adult": ("train.csv.gz", "income")}.get(name, self.LOANS)
        y = pd.read_csv(data / name / file)[target].factorize(sort=True)[0]
        self.X = task.train[: 3 * ROWS], task.test[:ROWS]
        self.y = [y[each.index] for each in self.X]
        scm = wb.ConceptSCM(self.trained(self.y[0]), constraints=task.constraints, random_state=0)
        self.explainer = scm.fit(self.X[0], task.concepts)
        # The rarer side of each, since a bias in most rows is a bias against the others.
        rarer = scm.transform(self.X[0]).mean() < 0.5
        self.has = [scm.transform(each) == rarer for each in self.X]

    LOANS = "loans.csv", "status"

    def trained(self, y):
        trees = HistGradientBoostingClassifier(max_iter=60, max_depth=4, early_stopping=False)
        return trees.fit(self.X[0], y)


class Reviews(Task):
    """Is a review positive? The concepts are lists of words, or else aspects that are learned from labels."""

    def __init__(self, name, data, cache):
        parts = split(data, "train_inclusive"), split(data, "test").sample(frac=1, random_state=0)
        train, test = (each[each.stars.isin([1, 2, 4, 5])] for each in parts)
        parts = train, test[:TEXTS]
        self.X, self.y = [e.text.tolist() for e in parts], [1 * (e.stars > 3).to_numpy() for e in parts]
        self.words = TfidfVectorizer(min_df=3, sublinear_tf=True).fit(self.X[0])
        self.features, labelled = self.words.transform(self.X[0]), split(data, "train_exclusive")
        scm = wb.ConceptSCM(self.trained(self.y[0]), random_state=0)
        if name.endswith("aspects"):
            self.explainer = scm.fit(labelled.text, labelled[ASPECTS])
            self.has = [each[ASPECTS] == "good" for each in parts]
        else:
            self.explainer = scm.fit(
                labelled.text, {n: wb.Concept(words=e.split()) for n, e in WORDS.items()}
            )
            self.has = [scm.transform(each) == 1 for each in self.X]

    def trained(self, y):
        return make_pipeline(self.words, LogisticRegression(max_iter=300).fit(self.features, y))


class Flowers(Task):
    """A watermark and a sticker, each on a quarter of the photographs. The concepts are discovered."""

    def __init__(self, name, data, cache):
        task, rng = load("flowers", data), np.random.default_rng(0)
        self.X, self.y = [task.train, task.test[:PHOTOS]], [task.labels, task.test_labels[:PHOTOS]]
        marks = [
            pd.DataFrame(rng.random((len(y), 2)) < 0.25, columns=["watermark", "sticker"]) for y in self.y
        ]
        for at, mark in product(range(2), marks[0]):
            self.X[at] = plant(mark, self.X[at], marks[at][mark], rng)[0]
        self.body, self.classes = body("resnet", data, cache), task.classes
        # A model that reads both marks, so that the one fit keeps both.
        self.model = self.trained(np.select(list(marks[0].to_numpy().T), [0, 1], self.y[0]))
        self.explainer, self.edits = fit(self.model, self.X[1], 0, cache)[0], {}
        read = self.explainer.transform(self.X[1])
        self.has = [each.rename(columns=lambda e: read.corrwith(marks[1][e]).idxmax()) for each in marks]

    def trained(self, y):
        return fitted(self.body, range(len(self.classes)), (self.X[0], y))

    def mistakes(self, model, y):
        """The heads take turns in one black box, and each edited photograph is made once."""

        def kept(parts, inputs, current, wanted, edit=Parts.edit):
            key = (*map(inputs.key, range(len(inputs))), wanted.tobytes())
            if key not in self.edits:
                self.edits[key] = edit(parts, inputs, current, wanted)
            return self.edits[key]

        self.model.head = model.head
        with patch.object(Parts, "edit", kept):
            return self.explainer.mistakes(self.X[1], y)


@cache
def opened(name, *where):
    return {"cebab": Reviews, "flowers": Flowers}.get(name.split(",")[0], Table)(name, *where)


def sliced(has, loss):
    """The concepts in SliceLine's first slice. With its default alpha, it often finds none."""
    from sliceline.slicefinder import Slicefinder

    found = Slicefinder(alpha=0.95, k=1, max_l=2, verbose=False).fit(has.to_numpy(int), loss).top_slices_
    return [name for name, each in zip(has, found[0], strict=True) if each is not None] if len(found) else []


def measure(name, kind, seed, *where):
    task, rng = opened(name, *where), np.random.default_rng(seed)
    wrong, decoy = rng.choice(task.has[0].columns[task.has[0].mean() > 0.1], 2, replace=False)
    count = task.y[0].max() + 1
    taught, y = (
        np.where(has[decoy] & (rng.random(len(y)) < NOISY), rng.integers(count, size=len(y)), y)
        for has, y in zip(task.has, task.y, strict=True)
    )
    if kind in BIASED:
        has = task.has[0][wrong].to_numpy()
        toward = np.argmin(np.bincount(taught[has], minlength=count) + rng.random(count) * 30)
        taught = np.where(has & (rng.random(len(has)) < BIASED[kind]), toward, taught)
    model = task.trained(taught)
    found = task.mistakes(model, y)
    figures = {"wrong": wrong, "decoy": decoy, "first": found.concept[0]}
    figures |= {verdict: found.concept[found[verdict]].tolist() for verdict in ("blamed", "underused")}
    if isinstance(task, Table):
        figures["SliceLine"] = sliced(task.has[1], (y - model.predict_proba(task.X[1])[:, 1]) ** 2)
    return figures


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    for key in product(
        ["loans", "adult", "cebab, words", "flowers", "cebab, aspects"], [*BIASED, "sound"], range(SEEDS)
    ):
        ledger.run(key, measure, *key, *where)
