"""A lending model whose formula is known, and quick fits of it."""

import numpy as np
from scipy.special import expit

import whybox as wb
from whybox.workflows.demos.lending import CONCEPTS, CONSTRAINTS

X = wb.samples.planted_lending(500)[0]
NAMES = ["approved", "declined"]


def odds(rows):
    return (
        2.5 * (rows.arrears == "yes")
        + 6 * (rows.share - 0.8)
        + 8 * (rows.instalment / rows.income).clip(upper=0.4)
        + 1.2 * (rows.job == "temporary")
        - 0.15 * rows.years.clip(upper=8)
        - 0.0002 * rows.savings.clip(upper=5000)
        - 0.3
    ).to_numpy(dtype=float)


def risk(rows):
    return expit(odds(rows))


def fit(model=risk, concepts=CONCEPTS, table=X, scores=None, **settings):
    defaults = {"graph": [], "n_bootstraps": 3, "random_state": 0, "constraints": CONSTRAINTS}
    model = wb.BlackBox(risk, classes=NAMES) if model is risk else model
    return wb.ConceptSCM(model, **defaults | settings).fit(table, concepts, scores=scores)


def applied(changes, table=X):
    """The table with a frame of changes written into it."""
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
    for each in changes.itertuples():
        table.loc[each.row, each.column] = float(each.new) if table[each.column].dtype == float else each.new
    return table


def square(rows=400):
    """Three independent columns from 0 to 100."""
    return (
        X[[]]
        .iloc[:rows]
        .assign(**dict(zip("abc", np.random.default_rng(0).integers(101, size=(3, rows)), strict=True)))
    )
