"""How much of a model do discovered rules explain, beside RuleFit and a surrogate tree? What do they cost?"""

import re
import resource
import time
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import TASKS
from whybox.domains.table.rules.language import Expression

SEEDS, COPY_SEEDS = 3, 10
ROWS = 12_000  # for the regression, on either side, and for the peers: as many as a discovery asks about


def answers(task, rows):
    return task.model.predict(rows) if task.adverse is None else task.model.decision_function(rows)


def completeness(task, read):
    """The held-out R² of a regression on what `read` gives, and on the products of its pairs."""

    def design(rows):
        held = np.asarray(read(rows), dtype=float).T
        return np.column_stack([*held, *(one * other for one, other in combinations(held, 2))])

    train, test = task.train[:ROWS], task.test[:ROWS]
    return Ridge().fit(design(train), answers(task, train)).score(design(test), answers(task, test))


def count_conditions(rule):
    return 1 + len(re.findall(" and | or ", re.sub("'.*?'", "", rule)))


def discovered(task, count, seed):
    finder = wb.ConceptDiscovery(task.model, count, constraints=task.constraints, random_state=seed)
    start = time.process_time()
    finder.fit(task.train)
    figures = {
        "seconds": time.process_time() - start,
        "completeness": completeness(task, finder.transform),
        "conditions": sum(map(count_conditions, finder.descriptions_)),
        "rules": finder.descriptions_,
    }
    if count == "auto":
        figures["findings"] = [each.code for each in wb.audit(finder, task.test).findings]
    return figures


def as_numbers(task):
    """A category is its mean score, so that one cut groups categories, as one of our conditions does."""
    train = task.train[:ROWS]
    score = pd.Series(answers(task, train), train.index)
    means = {name: score.groupby(train[name].astype(str)).mean() for name in train.select_dtypes("category")}

    def numbers(rows):
        rows = rows.assign(**{name: rows[name].astype(str).map(each) for name, each in means.items()})
        return rows.astype(float).fillna(-1e9).to_numpy()

    return numbers, numbers(train), score.to_numpy()


def tree(task, conditions):
    """Its leaves, or its splits as rules of their own: whichever does better."""
    numbers, X, y = as_numbers(task)
    fitted = DecisionTreeRegressor(max_leaf_nodes=conditions + 1, random_state=0).fit(X, y)
    inner = fitted.tree_.feature >= 0
    readings = (
        lambda rows: fitted.apply(numbers(rows))[:, None] == np.flatnonzero(~inner),
        lambda rows: numbers(rows)[:, fitted.tree_.feature[inner]] <= fitted.tree_.threshold[inner],
    )
    return {"completeness": max(completeness(task, each) for each in readings)}


def rulefit(task, *budgets):
    """Of its rules, those that add most for each condition, until the conditions are spent."""
    from imodels import RuleFitRegressor

    numbers, X, y = as_numbers(task)
    fitted = RuleFitRegressor(include_linear=False, cv=False, random_state=0).fit(X, (y - y.mean()) / y.std())
    rules = [str(each) for each in fitted.rules_without_feature_names_]
    held, costs = fitted.transform(X, rules), np.array([count_conditions(each) for each in rules])

    def within(budget):
        chosen = []
        while (allowed := np.setdiff1d(np.flatnonzero(costs <= budget - costs[chosen].sum()), chosen)).size:
            basis = np.linalg.qr(np.column_stack([np.ones(len(X)), held[:, chosen]]))[0]
            new = held[:, allowed] - basis @ (basis.T @ held[:, allowed])
            chosen.append(allowed[np.argmax((y @ new) ** 2 / ((new**2).sum(axis=0) + 1e-6) / costs[allowed])])
        return completeness(task, lambda rows: fitted.transform(numbers(rows), [rules[k] for k in chosen]))

    return {"completeness": [within(each) for each in budgets]}


def near_copies(task, seed):
    """Three of the columns that matter most get a copy that the model never reads, and that comes first."""
    rng, X = np.random.default_rng(seed), task.train
    copies = {
        "income copy": X.income * rng.normal(1, 0.01, len(X)),
        "seniority copy": X.seniority + rng.normal(0, 0.05, len(X)),  # which gives it back when rounded
        "records copy": X.records.where(rng.random(len(X)) > 0.02, rng.permutation(X.records)),
    }
    finder = wb.ConceptDiscovery(
        lambda rows: task.model.predict_proba(rows[X.columns]), 12, random_state=seed
    )
    finder.fit(pd.DataFrame(copies).join(X))
    read = {name for each in finder.descriptions_ for name in Expression(each).columns}
    return {"copies": len(read & set(copies)), "originals": len(read & {"income", "seniority", "records"})}


def wide():
    """Eighty numbers that go together, and twenty categories. The peak is the whole process's."""
    rng, size = np.random.default_rng(0), 100_000
    X = pd.DataFrame(rng.normal(size=(size, 80)) + rng.normal(size=(size, 1))).add_prefix("x")
    X = X.assign(
        **{
            f"k{k}": pd.Categorical.from_codes(rng.integers(8, size=size), list("abcdefgh"))
            for k in range(20)
        }
    )
    cause = X.iloc[:, :30] @ (rng.normal(size=30) / np.arange(1, 31)) + X.k0.isin(["a", "c"]) * (X.x0 > 0)
    model = HistGradientBoostingClassifier(random_state=0)
    model.fit(X[:10_000], (cause + rng.logistic(size=size) > 0)[:10_000])
    start = time.process_time()
    finder = wb.ConceptDiscovery(model, random_state=0).fit(X)
    return {
        "seconds": time.process_time() - start,
        "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "queries": finder.record_.queries,
        "rules": finder.descriptions_,
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    ledger.run(["wide"], wide)
    for name, task in TASKS.items():
        ledger.run((name, "auto", "whybox", 0), discovered, task(data), "auto", 0)
        budgets = []
        for count in (6, 12):
            runs = [
                ledger.run((name, count, "whybox", s), discovered, task(data), count, s) for s in range(SEEDS)
            ]
            budgets.append(max(each["conditions"] for each in runs))
            ledger.run((name, count, "tree", 0), tree, task(data), budgets[-1])
        if name != "housing":  # where RuleFit is slow
            ledger.run((name, "both", "rulefit", 0), rulefit, task(data), *budgets)
    for seed in range(COPY_SEEDS):
        ledger.run(("copies", seed), near_copies, TASKS["loans"](data), seed)
