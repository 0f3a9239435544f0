"""whybox's CPU time over that of the model and of TreeSHAP, with LightGBM's default 100 trees."""

import resource
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import adult
from benchmarks.tabular.wide import planted_families

BATCH, SINGLES, REPEATS = 3000, 60, 3
SUMMARY_PLOT = f"""
import joblib, matplotlib.pyplot as plt, pandas as pd, shap
X = pd.read_parquet("rows.parquet")[:{BATCH}]
shap.summary_plot(shap.TreeExplainer(joblib.load("model.joblib")).shap_values(X), X, show=False)
plt.savefig("summary.png")
"""


@cache
def world(name, data):
    """The rows of the fit, other rows, the model, and rules for the named concepts."""
    if name == "adult":
        task, y = adult(data), pd.read_csv(data / "adult/train.csv.gz")["income"] == "<=50K"
        train, test, rules = task.train, task.test, task.concepts
    else:
        X, y, _, causes = planted_families(0, 6000 + BATCH)
        train, test, y, rules = X[:6000], X[6000:], pd.Series(y), {}
        for at, (column, *_) in enumerate(causes):
            is_number = X[column].dtype != "category"
            rules[f"trait {at}"] = f"{column} > {X[column].median():.2f}" if is_number else f"{column} == 'd'"
    return (
        train,
        test[:BATCH],
        LGBMClassifier(n_jobs=1, verbose=-1).fit(train, y[train.index].astype(int)),
        rules,
    )


def fitted(kind, train, model, rules):
    if kind == "named":
        return wb.ConceptSCM(model, random_state=0).fit(train, rules)
    return wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(train)


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def in_turn(works, arguments):
    """The median seconds of each. They take turns, so that a busy moment slows all alike."""
    taken = [[seconds(work, each) for work in works.values()] for each in arguments]
    return dict(zip(works, np.median(taken, axis=0).tolist(), strict=True))


def in_python(name, kind, data):
    import shap

    train, test, model, rules = world(name, data)
    start = time.process_time()
    explainer = fitted(kind, train, model, rules)
    figures = {"fit": time.process_time() - start, "concepts": len(explainer.concept_names_)}
    adverse = test[model.predict(test) == 1]
    single = {
        "call": model.predict_proba,
        "sentence": lambda row: explainer.explain(row)[0].sentence,
        "reasons": lambda row: explainer.reasons(row, against=1),
    }
    asked = pd.concat([test, explainer.explain(test).edits.inputs])
    trees = shap.TreeExplainer(model)
    batch = {
        "batch": explainer.explain,
        "model": lambda _: model.predict_proba(asked),
        "treeshap": trees.shap_values,
    }
    figures |= in_turn(single, [adverse[at : at + 1] for at in range(SINGLES)])
    return figures | in_turn(batch, [test] * REPEATS) | {"rows": len(test), "queries": len(asked)}


def on_the_command_line(name, data):
    train, test, model, _ = world(name, data)
    whybox, given = ["-m", "whybox"], ["--model", "model.joblib", "--trust"]
    commands = {
        "discover": [*whybox, "discover", "rows.parquet", *given, "--seed", "0", "-o", "run.whybox"],
        "summary_plot": ["-c", SUMMARY_PLOT],
        "explain": [*whybox, "explain", "run.whybox", "row.csv", *given],
        "imports": ["-c", "import pandas, lightgbm"],
    }

    def used(command):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    with TemporaryDirectory() as folder:
        train.to_parquet(Path(folder, "rows.parquet"), index=False)
        test[:1].to_csv(Path(folder, "row.csv"), index=False)
        joblib.dump(model, Path(folder, "model.joblib"))
        taken = [[*map(used, commands.values())] for _ in range(REPEATS)]
    return dict(zip(commands, np.median(taken, axis=0).tolist(), strict=True))


if __name__ == "__main__":
    ledger, data = Ledger(__file__), data_folder(__doc__)
    for name in ("adult", "200 columns"):
        for kind in ("named", "discovered"):
            ledger.run([name, kind], in_python, name, kind, data)
        ledger.run([name, "commands"], on_the_command_line, name, data)
