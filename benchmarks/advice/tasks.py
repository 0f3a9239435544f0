"""Five real tables with boosted trees, the decision that is adverse, and a data dictionary for each."""

import tomllib
from functools import cache
from pathlib import Path

import pandas as pd

import whybox as wb
from benchmarks.tabular import tasks

NAMES = "loans", "adult", "brfss2015", "housing", "myocardial_infarction"
DICTIONARIES = tomllib.loads(Path(__file__).with_name("dictionaries.toml").read_text(encoding="utf-8"))
CLASSES = {
    "loans": ["declined", "approved"],
    "adult": ["low income", "high income"],
    "brfss2015": ["low risk", "high risk"],
    "myocardial_infarction": ["low risk", "high risk"],
}
ADVERSE = {"loans": "declined", "adult": "low income", "housing": "low"}


@cache
def task(data, name):
    if name != "myocardial_infarction":
        return getattr(tasks, name)(data)
    table = pd.read_csv(data / "myocardial_infarction/mi.csv")
    return tasks.task(table.loc[:, "AGE":"TRENT_S_n"], 1 * (table.LET_IS > 0), {}, None, 1, 0)


def margin(data, name, rows):
    """How far each row lies within the adverse decision, by the model alone."""
    own = task(data, name)
    if own.adverse is None:
        return pd.Series(own.model.predict(own.train)).median() - own.model.predict(rows)
    return own.model.predict_proba(rows)[:, list(own.model.classes_).index(own.adverse)] - 0.5


def letters(data, name, count, with_dictionary):
    """A default discovery, and the records of its reasons for held-out rows."""
    own, columns = task(data, name), DICTIONARIES[name] if with_dictionary else {}
    box = wb.BlackBox(own.model, classes=CLASSES.get(name))
    finder = wb.ConceptDiscovery(
        box, constraints=wb.Constraints(columns=columns), verbose=False, random_state=0
    )
    rows = own.test[margin(data, name, own.test) > 0][:count]
    return list(finder.fit(own.train)._reasons(rows, ADVERSE.get(name, "high risk"), 4, False).records())
