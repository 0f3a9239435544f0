"""Two wide tables, beside the four of `tasks`: a hospital's records, and planted families."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.tabular.tasks import TASKS, task
from whybox import Constraints


@cache
def myocardial_infarction(data):
    X = pd.read_csv(data / "myocardial_infarction/mi.csv")
    concepts = {
        "old": "AGE >= 70",
        "low pressure": "S_AD_ORIT < 100",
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


def planted_families(seed, size=6000):
    """Eight families of 25 columns in random order, each a noisy view of one trait; and those that count.

    Some columns are skewed, rounded or categories, and the last family is empty in a tenth of the rows.
    """
    rng, columns, families, causes, score = np.random.default_rng(seed), {}, [], [], 0
    names = [f"x{at}" for at in rng.permutation(200)]
    for family in range(8):
        own = names[25 * family : 25 * (family + 1)]
        views = rng.normal(size=(size, 1)) + rng.normal(size=(size, 25)) * rng.uniform(0.25, 0.55, 25)
        count, empty = rng.integers(1, 4), (rng.random(size) < 0.1) & (family == 7)
        score += views[:, :count] @ rng.uniform(0.7, 1.3, count) / count * rng.choice([-1, 1]) * ~empty
        for name, view in zip(own, views.T, strict=True):
            forms = view, np.exp(view).round(2), (10 * view + 50).round(), pd.qcut(view, 4, list("abcd"))
            columns[name] = pd.Series(forms[rng.choice(4, p=[0.3, 0.3, 0.3, 0.1])]).mask(empty)
        families.append(own)
        causes.append(own[:count])
    X = pd.DataFrame(columns)[sorted(names)]
    return X, score + rng.logistic(size=size) > 0, families, causes


@cache
def planted(data):
    """Each family has a rule on one of its causes, and the last one a rule for its gaps too."""
    X, y, _, causes = planted_families(0)
    rules = {
        name: f"{name} in ['a', 'b']" if X[name].dtype == "category" else f"{name} > {X[name].median():.1f}"
        for name, *_ in causes
    }
    return task(X, y, rules | {"no record": f"{causes[-1][0]}.isna()"}, Constraints(), True, False)


TABLES = TASKS | {each.__name__: each for each in (myocardial_infarction, planted)}
