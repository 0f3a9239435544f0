"""Does each option of recourse work when its lines of the CSV are applied?"""

import csv
import io
import time

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import TASKS
from whybox.io.writing import write_csv
from whybox.workflows.jobs import frame_of

ROWS = 300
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


def applied(task):
    """Recourse goes through a CSV file, and is written into the table by the csv module."""
    rows, scm, text = adverse(task), fitted(task), io.StringIO()
    start = time.process_time()
    advice = scm.recourse(rows, to=decisions(task)[1], options=3)
    seconds = time.process_time() - start
    write_csv([frame_of(advice)], text)
    tables = {e: rows.astype(dict.fromkeys(rows.select_dtypes("number"), float)) for e in "123"}
    advised = {each: set() for each in tables}
    for line in csv.DictReader(io.StringIO(text.getvalue())):
        table = tables[line["option"]]
        number = table[line["column"]].dtype == float
        table.loc[int(line["row"]), line["column"]] = float(line["new"] or "nan") if number else line["new"]
        advised[line["option"]].add(int(line["row"]))
    works = [~is_adverse(task, tables[each].loc[sorted(own)]) for each, own in advised.items() if own]
    return {
        "rows": len(rows),
        "found": len(advised["1"]) / len(rows),
        "options": sum(map(len, advised.values())) / len(rows),
        "works": np.concatenate(works).mean(),
        "rows_a_second": len(rows) / seconds,
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name, task in TASKS.items():
        ledger.run((name, "recourse"), applied, task(data))
