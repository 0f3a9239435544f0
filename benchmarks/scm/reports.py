"""Fit the default on four real data sets, and write each report to benchmarks/cache/."""

from pathlib import Path

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.scm import tasks

REPORTS = Path(__file__).parents[1] / "cache"


def measure(data, name):
    task = getattr(tasks, name)(data)
    settings, test = dict(task.settings), task.split == "test"
    model = wb.BlackBox(task.model, classes=settings.pop("classes", None))
    scm = wb.ConceptSCM(model, random_state=0, **settings).fit(task.X, task.concepts, holdout=test)
    rows = np.flatnonzero(test)[:: test.sum() // 2000 + 1]
    X = task.X.iloc[rows] if hasattr(task.X, "iloc") else task.X[rows]
    report = wb.report(scm, X, concepts=task.concepts.iloc[rows], title=name)
    REPORTS.mkdir(exist_ok=True)
    report.save(REPORTS / f"{name}.html")
    codes = list(dict.fromkeys(each.code for each in report.audit.findings))
    return report.audit.figures | {"findings": codes, "unreliable": list(scm.unreliable_)}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name in ("myocardial_infarction", "ai4i2020", "brfss2015", "wbcatt"):
        ledger.run([name], measure, data, name)
