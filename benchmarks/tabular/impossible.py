"""Impossible pairs, counted with pandas and no code of the package; and two more tables for that.

Two columns' bins are an impossible pair if real rows combine them under a hundredth as often as chance would,
where chance gives at least ten rows. An edit has one only if it brought it about.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.tabular.tasks import task
from whybox import Concept, Constraints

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


@cache
def myocardial_infarction(data):
    X = pd.read_csv(data / "myocardial_infarction/mi.csv")
    pressure = {"low": "S_AD_ORIT < 100", "normal": "100 <= S_AD_ORIT < 140", "high": "S_AD_ORIT >= 140"}
    concepts = {
        "old": "AGE >= 70",
        "pressure": Concept(levels=pressure | {"not taken": "else"}),
        "angina": "STENOK_AN > 0",
        "hypertension": "GB > 0",
        "shock": "K_SH_POST == 1",
        "sinus rhythm": "ritm_ecg_p_01 == 1",
        "anterior": "ant_im > 0",
        "low potassium": "K_BLOOD < 4",
        "no blood count": "L_BLOOD.isna()",
        "pain on day 3": "R_AB_3_n > 0",
    }
    return task(X.loc[:, "AGE":"TRENT_S_n"], X.LET_IS > 0, concepts, Constraints(), True, False)


@cache
def copies(data, rows=8000):
    """200 columns in eight families, from close copies to loose ones. Some are banded, or empty together."""
    rng, columns = np.random.default_rng(0), {}
    causes = rng.normal(size=(8, rows))
    for family, noise in enumerate([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.2, 0.4]):
        values = causes[family] + noise * rng.normal(size=(25, rows))
        values = np.exp(values / 2 + 5) if family % 2 else 10 * values
        values = np.where((family > 5) & (rng.random(rows) < 0.15), np.nan, values.round(1))
        columns |= {f"f{family}_{at}": each for at, each in enumerate(values)}
        columns[f"f{family}_24"] = pd.qcut(values[24], 3, labels=["low", "middle", "high"])
    X = pd.DataFrame(columns)
    concepts = {f"f{family}": f"f{family}_0 > {X[f'f{family}_0'].median():.0f}" for family in range(8)}
    concepts |= {"band": "f1_24 == 'high'", "no record": "f7_3.isna()"}
    return task(X, rng.random(rows) < expit(causes.sum(axis=0)), concepts, Constraints(), True, False)
