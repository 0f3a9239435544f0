"""Are reasons true, helpful and the same for every seed? Does recourse work when its CSV is applied?"""

import csv
import io
import time

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import TASKS
from whybox.io.writing import write_csv
from whybox.workflows.jobs import frame_of

ROWS = 1000
SEEDS = 5
DOLLARS = 150_000  # the value under which a district's estimate counts as adverse


def fitted(task, seed=0, concepts=None):
    threshold = DOLLARS if task.adverse is None else None
    scm = wb.ConceptSCM(task.model, constraints=task.constraints, threshold=threshold, random_state=seed)
    return scm.fit(task.train, concepts or task.concepts)


def decisions(task):
    return ("low", "high") if task.adverse is None else (task.adverse, task.favourable)


def is_adverse(task, rows):
    answers = task.model.predict(rows)
    return answers < DOLLARS if task.adverse is None else answers == task.adverse


def adverse(task):
    return task.test[is_adverse(task, task.test)][:ROWS]


def cost(task, rows):
    """The model's answer, rising toward the adverse decision."""
    if task.adverse is None:
        return -task.model.predict(rows)
    return task.model.predict_proba(rows)[:, list(task.model.classes_).index(task.adverse)]


def reasons(task, discovered):
    """Each reason is checked on the row itself by pandas, and its change is put to the model."""
    rows, concepts = adverse(task), task.concepts
    if discovered:
        concepts = wb.ConceptDiscovery(task.model, constraints=task.constraints).fit(task.train).rules_
    fits = [fitted(task, seed, concepts) for seed in range(1 if discovered else SEEDS)]
    first, *others = (each.reasons(rows, against=decisions(task)[0]) for each in fits)
    alone, sound = wb.ConceptSCM(task.model, [], constraints=task.constraints, n_bootstraps=3), 0
    alone.fit(task.train, concepts)
    for (name, value), own in first.groupby(["concept", "value"]):
        people, rule = rows.loc[own.row], alone.rules_[name].rule
        has = people.eval(rule) if rule else alone.transform(people)[name]
        edited = alone.what_if(people, {name: 1 - value}).inputs
        sound += ((has == value) & (cost(task, edited) < cost(task, people))).sum()
    figures = {"rows": len(rows), "with_reason": first.row.nunique() / len(rows), "sound": sound / len(first)}
    return figures | ({"seeds_alike": np.mean([first.equals(each) for each in others])} if others else {})


def applied(task):
    """Recourse goes through a CSV file, and is written into the table by the csv module."""
    rows, scm, text = adverse(task), fitted(task), io.StringIO()
    start = time.process_time()
    advice = scm.recourse(rows, to=decisions(task)[1])
    seconds = time.process_time() - start
    write_csv([frame_of(advice)], text)
    table, advised = rows.astype(dict.fromkeys(rows.select_dtypes("number"), float)), set()
    for line in csv.DictReader(io.StringIO(text.getvalue())):
        number = table[line["column"]].dtype == float
        table.loc[int(line["row"]), line["column"]] = float(line["new"] or "nan") if number else line["new"]
        advised.add(int(line["row"]))
    works = ~is_adverse(task, table.loc[sorted(advised)])
    return {
        "rows": len(rows),
        "found": len(advised) / len(rows),
        "works": works.mean(),
        "rows_a_second": len(rows) / seconds,
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name, task in TASKS.items():
        ledger.run((name, "recourse"), applied, task(data))
        ledger.run((name, "given"), reasons, task(data), False)
    for name, task in TASKS.items():
        ledger.run((name, "discovered"), reasons, task(data), True)
