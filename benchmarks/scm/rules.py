"""Do edits of ai4i2020's failure modes meet the rules that Matzka (2020) made the data by?"""

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.scm.tasks import ai4i2020


def modes(X):
    speed, torque = X["Rotational speed [rpm]"], X["Torque [Nm]"]
    power = torque * speed * 2 * np.pi / 60
    limit = X["Type"].map({"L": 11_000, "M": 12_000, "H": 13_000}).astype(float)
    return {
        "HDF": (X["Process temperature [K]"] - X["Air temperature [K]"] < 8.6) & (speed < 1380),
        "PWF": (power < 3500) | (power > 9000),
        "OSF": X["Tool wear [min]"] * torque > limit,
    }


def measure(data, seed):
    task = ai4i2020(data)
    test = task.split == "test"
    scm = wb.ConceptSCM(task.model, random_state=seed).fit(task.X, task.concepts, holdout=test)
    figures = {}
    for mode in ("HDF", "PWF", "OSF"):
        for value, word in ((1, "on"), (0, "off")):
            rows = test & (task.concepts[mode] != value)
            answer = scm.what_if(task.X[rows], {mode: value}, concepts=task.concepts)
            met = modes(answer.inputs)[mode].to_numpy() == value
            figures[f"{mode} {word}"] = met.mean()
            figures[f"{mode} {word}, verdict right"] = (met == answer.achieved).mean()
    return figures


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed in range(4):
        ledger.run([seed], measure, data, seed)
