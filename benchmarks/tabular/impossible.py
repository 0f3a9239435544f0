"""How many edits of named and of discovered concepts have an impossible pair? No code of the package judges.

Two columns' bins are an impossible pair if real rows combine them under a hundredth as often as chance would,
where chance gives at least ten rows. An edit has one only if it brought it about.
"""

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.wide import TABLES

ROWS = 400  # held out; each is given every other value of every concept
EIGHTHS = np.arange(1, 8) / 8


class Judge:
    def __init__(self, real):
        self.real, self.known = real, {}
        self.edges = {
            name: np.unique(column.quantile(EIGHTHS))
            for name, column in real.select_dtypes("number").items()
            if column.nunique() > 8
        }
        self.levels = {n: pd.Index(real[n].dropna().unique().tolist()) for n in real if n not in self.edges}
        self.bins = self.binned(real)

    def binned(self, rows):
        """Eighths of a number, or its values if they are few; 0 is for empty."""
        found = {n: np.where(rows[n].isna(), 0, 1 + e.searchsorted(rows[n])) for n, e in self.edges.items()}
        return found | {name: 1 + levels.get_indexer(rows[name]) for name, levels in self.levels.items()}

    def impossible(self, first, second):
        if (first, second) not in self.known:
            a, b = (len(self.levels.get(name, range(8))) + 1 for name in (first, second))
            seen = np.bincount(self.bins[first] * b + self.bins[second], minlength=a * b).reshape(a, b)
            chance = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(self.real)
            self.known[first, second] = (seen < chance / 100) & (chance >= 10)
        return self.known[first, second]

    def pairs(self, rows, edited):
        """For each two columns that some edit sets at odds, the edits that do."""
        old, new, found = self.binned(rows), self.binned(edited), {}
        for first in (name for name in old if (old[name] != new[name]).any()):
            for second in (name for name in old if name != first):
                table = self.impossible(first, second)
                if (own := table[new[first], new[second]] & ~table[old[first], old[second]]).any():
                    found[first, second] = own
        return found

    def __call__(self, rows, edited):
        return np.any([np.zeros(len(rows), bool), *self.pairs(rows, edited).values()], axis=0)


def measure(task, named):
    if named:
        explainer = wb.ConceptSCM(task.model, random_state=0).fit(task.train, task.concepts)
    else:
        explainer = wb.ConceptDiscovery(task.model, verbose=False, random_state=0).fit(task.train)
    rows, judge, shares, achieved = task.test[:ROWS], Judge(task.train), {}, []
    for name, has in explainer.transform(rows).items():
        lacking = {value: rows[has != value] for value in explainer.concept_values_[name]}
        edits = [(own, explainer.what_if(own, {name: value})) for value, own in lacking.items() if len(own)]
        shares[name] = np.concatenate([judge(own, each.inputs) for own, each in edits]).mean()
        achieved += [each.achieved for _, each in edits]
    return {
        "mean": np.mean([*shares.values()]),
        "worst": max(shares.values()),
        "achieved": np.concatenate(achieved).mean(),
        "concepts": len(shares),
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name, table in TABLES.items():
        for kind in ("named", "discovered"):
            ledger.run((name, kind), measure, table(data), kind == "named")
