"""Are edits of rules possible rows, and do they succeed wherever some possible row would?

Rules and constraints are judged by pandas, and which rows have a possible edit by trying a grid of values.
"""

import time
from itertools import product

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import TASKS

ROWS = 4000
SEEDS = 5
GRID = 1500  # values, or pairs of values, tried for a row whose edit failed


def derived(task, rows):
    formulas = task.constraints.derived.items()
    return rows.assign(**{name: rows.eval(text).replace(np.inf, np.nan) for name, text in formulas})


def possible(task, rows):
    """What the task states, and what its data set's description adds."""
    kept = np.ones(len(rows), dtype=bool)
    for name in task.constraints.derived:
        kept &= np.isclose(rows[name], derived(task, rows)[name], equal_nan=True)
    for text in task.constraints.require:
        kept &= (rows.eval(text) | rows[text.split(" <= ")].isna().any(axis=1)).to_numpy()
    if "education_num" in rows:
        years = task.train.groupby("education", observed=True)["education_num"].first()
        kept &= (rows["education"].map(years).astype(int) == rows["education_num"]).to_numpy()
    return kept


def reachable(task, row, columns, wanted):
    """Whether some values of `columns`, within the data's range, give a possible row with all `wanted`."""
    options = []
    for name in columns:
        seen = task.train[name].dropna().drop_duplicates().sort_values().to_numpy()
        most = round(GRID ** (1 / len(columns)))
        options.append(seen[np.unique(np.linspace(0, len(seen) - 1, most).round().astype(int))])
    grid = pd.DataFrame(product(*options), columns=columns)
    rows = derived(task, row.iloc[np.zeros(len(grid), int)].reset_index(drop=True).assign(**grid))
    shown = [rows.eval(task.concepts[name].rule) == value for name, value in wanted.items()]
    return (np.all(shown, axis=0) & possible(task, rows)).any()


def flips(scm, rows):
    """For each concept and value: the rows that lack the value, and the what-if that gives it to them."""
    has = scm.transform(rows)
    for name, value in product(has, (0, 1)):
        yield name, value, rows[has[name] != value], scm.what_if(rows[has[name] != value], {name: value})


def measure(data, table):
    task = TASKS[table](data)
    rows, counts = task.test[:ROWS], []
    fits = [
        wb.ConceptSCM(task.model, [], constraints=task.constraints, random_state=seed).fit(
            task.train, task.concepts
        )
        for seed in range(SEEDS)
    ]
    scm, start = fits[0], time.process_time()
    answers = list(flips(scm, rows))
    speed = len(rows) * len(task.concepts) / (time.process_time() - start)
    rules = {name: concept.rule for name, concept in task.concepts.items() if concept.rule}
    for name, value, real, answer in answers:
        edited, place = answer.inputs, scm.locate(real)[name]
        counts.append(
            {"edits": len(real), "possible": (possible(task, edited) | ~possible(task, real)).sum()}
        )
        assert edited.drop(columns=place).equals(real.drop(columns=place))
        if name in rules:
            wanted = pd.DataFrame({each: real.eval(text) for each, text in rules.items()}).assign(
                **{name: value}
            )
            right = pd.DataFrame({each: edited.eval(text) for each, text in rules.items()}) == wanted
            columns = [each for each in place.own if each not in task.constraints.derived]
            for figure, names in (("achieved", [name]), ("held", list(rules))):
                missed = np.flatnonzero(~right[names].all(axis=1))
                could = sum(
                    reachable(task, real.iloc[[at]], columns, wanted[names].iloc[at]) for at in missed
                )
                counts[-1] |= {
                    figure: len(real) - len(missed),
                    f"{figure} missed": could,
                    "rule edits": len(real),
                }
    total = pd.DataFrame(counts).sum()
    same = [
        a[3].inputs.equals(b[3].inputs)
        for fit in fits[1:]
        for a, b in zip(answers, flips(fit, rows), strict=True)
    ]
    return {
        "edits": int(total["edits"]),
        "possible": total["possible"] / total["edits"],
        "achieved": total["achieved"] / total["rule edits"],
        "achieved where possible": total["achieved"] / (total["achieved"] + total["achieved missed"]),
        "held where possible": total["held"] / (total["held"] + total["held missed"]),
        "same over seeds": np.mean(same),
        "edits a second": speed,
        "detected": wb.ConceptSCM(task.model, []).fit(task.train, task.concepts).constraints_.detected,
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for table in TASKS:
        ledger.run([table], measure, data, table)
