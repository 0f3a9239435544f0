"""Discover, then distill with and without a graph, on real data; and replay all that is printed."""

import re

import lightgbm
import pandas as pd

import whybox as wb
from benchmarks.cebab.models import ASPECTS, split, tfidf
from benchmarks.ledger import Ledger, data_folder
from benchmarks.replay.demos import tally
from benchmarks.replay.everything import replayed

SEEDS = range(3)
MOST_DISTILLED = 16  # reviews have hundreds of groups of phrases, which is more than a causal model takes
TABLES = {
    "adult": (
        "adult/train.csv.gz",
        "income",
        ["hours_per_week", "education_num", "capital_gain", "occupation"],
    ),
    "loans": ("loans/loans.csv", "status", ["amount", "time", "expenses"]),
}


def first_concept(report):
    """As the first screen names it."""
    return re.search(r"(?:relies most on|largest effect is that of) (c\d+)", " ".join(report.finding))[1]


def both(model, other, X, seed, constraints=None, n_concepts="auto"):
    """Each report is on the inputs that its own fit held out, as on the command line."""
    finder = wb.ConceptDiscovery(model, n_concepts, verbose=False, random_state=seed).fit(X)
    fits, concepts = {"discover": finder}, finder.rules_ or finder
    for name, graph in (("distill", None), ("graph", "pc")):
        fits[name] = wb.ConceptSCM(model, graph, constraints=constraints, random_state=seed).fit(X, concepts)
    found, firsts = [], {}
    for name, fit in fits.items():
        unseen = X.iloc[fit.holdout_]
        report = wb.report(fit, unseen, other=other)
        found += replayed(fit, model, unseen, report.to_html(), 150, other)
        firsts[name] = first_concept(report)
    return found, {"first": firsts}


def table(data, name, seed):
    file, target, free = TABLES[name]
    X = pd.read_csv(data / file)
    y = X.pop(target)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    if name == "loans":
        X["share"] = X.amount / X.price
    model, other = (lightgbm.LGBMClassifier(num_leaves=n, verbose=-1, n_jobs=1).fit(X, y) for n in (31, 4))
    found, figures = both(model, other, X, seed, wb.Constraints(may_change=free))
    return tally(found) | figures


def reviews(data, seed):
    model, train = tfidf(data, data), split(data, "train_exclusive")
    found, figures = both(model, None, train.text, seed, n_concepts=MOST_DISTILLED)
    scm = wb.ConceptSCM(model, random_state=seed).fit(train.text, train[ASPECTS])
    unseen = train.text.iloc[scm.holdout_]
    return tally(found + replayed(scm, model, unseen, wb.report(scm, unseen).to_html(), 150)) | figures


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed in SEEDS:
        for name in TABLES:
            ledger.run([name, seed], table, data, name, seed)
        ledger.run(["cebab", seed], reviews, data, seed)
