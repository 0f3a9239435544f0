"""How much of a model do the first discovered families explain? Are planted ones found? What do they cost?"""

import time
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.wide import TABLES, planted_families

SEEDS, PLANTED_SEEDS = 3, 10
ROWS = 12_000  # for the regression, on either side, and for the tree
FIRST = (3, 6)  # concepts


class OnColumns:
    """Boosted trees that are given only some columns."""

    def __init__(self, X, y, columns):
        self.columns, self.trees = columns, HistGradientBoostingClassifier(max_depth=4, random_state=0)
        self.trees.fit(X[columns], y)

    def predict_proba(self, X):
        return self.trees.predict_proba(X[self.columns])


def recovered(seed, sees_all):
    """Trees that see all columns make some use of each, so only for the others is it known which are read."""
    X, y, families, causes = planted_families(seed)
    model = OnColumns(X, y, list(X) if sees_all else [name for each in causes for name in each])
    finder = wb.ConceptDiscovery(model.predict_proba, verbose=False, random_state=seed).fit(X)
    found = [(set(e.reads), {*e.reads, *e.follows}) for e in finder.families_.itertuples()]
    return {
        "found": len(found),
        "families": sum(any(set(own) == whole for _, whole in found) for own in families),
        "read": sum((set(read), set(own)) in found for read, own in zip(causes, families, strict=True)),
    }


def answers(task, rows):
    return task.model.predict(rows) if task.adverse is None else task.model.decision_function(rows)


def completeness(task, read):
    """The held-out R² of a regression on each value of each concept that `read` gives, and on their pairs."""
    train, test = task.train[:ROWS], task.test[:ROWS]
    held = pd.concat([read(train), read(test)])
    hot = [pd.get_dummies(held[name], drop_first=True).to_numpy(float) for name in held]
    pairs = [(a[:, :, None] * b[:, None]).reshape(len(held), -1) for a, b in combinations(hot, 2)]
    known, unseen = np.split(np.hstack([*hot, *pairs]), [len(train)])
    return Ridge().fit(known, answers(task, train)).score(unseen, answers(task, test))


def discovered(task, seed):
    finder = wb.ConceptDiscovery(task.model, verbose=False, random_state=seed).fit(task.train)
    levels = [sum(map(len, [*finder.concept_values_.values()][:count])) for count in FIRST]
    return {
        "completeness": [completeness(task, lambda X, n=n: finder.transform(X).iloc[:, :n]) for n in FIRST],
        "levels": levels,
        "tree": [tree(task, each) for each in levels],
        "concepts": finder.descriptions_[: max(FIRST)],
    }


def tree(task, leaves):
    """A category is its mean score, so that one cut groups categories, as one of our conditions does."""
    train = task.train[:ROWS]
    score = pd.Series(answers(task, train), train.index)
    means = {name: score.groupby(train[name].astype(str)).mean() for name in train.select_dtypes("category")}

    def numbers(rows):
        rows = rows.assign(**{name: rows[name].astype(str).map(each) for name, each in means.items()})
        return rows.astype(float).to_numpy()

    fitted = DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(numbers(train), score)
    return completeness(task, lambda rows: pd.DataFrame(fitted.apply(numbers(rows))))


def wide():
    """Eighty numbers that go together, and twenty categories. The time is the median of three fits."""
    rng, size, seconds = np.random.default_rng(0), 100_000, []
    X = pd.DataFrame(rng.normal(size=(size, 80)) + rng.normal(size=(size, 1))).add_prefix("x")
    for k in range(20):
        X = X.assign(**{f"k{k}": pd.Categorical.from_codes(rng.integers(8, size=size), list("abcdefgh"))})
    cause = X.iloc[:, :30] @ (rng.normal(size=30) / np.arange(1, 31)) + X.k0.isin(["a", "c"]) * (X.x0 > 0)
    model = HistGradientBoostingClassifier(random_state=0)
    model.fit(X[:10_000], (cause + rng.logistic(size=size) > 0)[:10_000])
    for seed in range(SEEDS):
        finder, start = wb.ConceptDiscovery(model, verbose=False, random_state=seed), time.process_time()
        finder.fit(X)
        seconds.append(time.process_time() - start)
    return {"seconds": np.median(seconds), "queries": finder.record_.queries}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    ledger.run(["wide"], wide)
    for name, table in TABLES.items():
        for seed in range(SEEDS):
            ledger.run(("completeness", name, seed), discovered, table(data), seed)
    for seed in range(PLANTED_SEEDS):
        ledger.run(("planted", "its causes", seed), recovered, seed, False)
        ledger.run(("planted", "all columns", seed), recovered, seed, True)
