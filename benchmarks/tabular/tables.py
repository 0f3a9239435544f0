"""The manual's tables of rules, reasons and recourse."""

import numpy as np

from benchmarks.ledger import runs, stored


def advice():
    yield (
        "Table",
        "Edits keep the constraints",
        "Achieved where possible",
        "Have a reason",
        "Reasons hold",
        "Recourse works",
    )
    table = stored("tabular/advice")
    for name, edits in stored("tabular/edits").items():
        given, recourse = table[f"{name} | given"], table[f"{name} | recourse"]
        shares = edits["possible"], edits["achieved where possible"], given["with_reason"], given["sound"]
        yield f"`{name}`", *(f"{each:.1%}" for each in (*shares, recourse["found"] * recourse["works"]))


def recourse():
    yield "Table and method", "Columns changed", "Size", "Rows a second"
    for key, run in stored("tabular/recourse").items():
        figures = f"{run['columns']:.2f}", f"{run['size']:.2f}", f"{run['rows_a_second']:.1f}"
        yield "`{}`, {}".format(*key.split(" | ")), *figures


def mining():
    yield "Table", "Families", "Earlier yes-or-no rules", "Surrogate tree"
    now, before = (runs(f"tabular/{e}", "figure", "table", "seed") for e in ("mining", "mining-before"))
    for name, own in now[now["figure"] == "completeness"].groupby("table", sort=False):
        figures = own["completeness"], before[before["table"] == name]["completeness"], own["tree"]
        yield f"`{name}`", *("{:.2f}; {:.2f}".format(*np.mean(each.tolist(), axis=0)) for each in figures)


def planted():
    return _seeds("its causes", "read")


def planted_among_all():
    return _seeds("all columns", "families")


def _seeds(model, figure):
    own = [run for key, run in stored("tabular/mining").items() if model in key]
    return f"{sum(run[figure] == run['found'] == 8 for run in own)} of {len(own)}"


def wide():
    now, before = (stored(f"tabular/{each}")["wide"]["seconds"] for each in ("mining", "mining-before"))
    return f"{now:.1f} s, down from {before:.1f}"
