"""The manual's tables of named concepts."""

from benchmarks.ledger import runs, stored

METHODS = {
    "model, labels at hand": "the model, and all labels",
    "model, 10% labelled": "the model, and a tenth of the labels",
    "scores, labels at hand": "logged scores, and all labels",
    "floor": "the floor",
    "local": "DiConStruct, local, untuned",
}


def planted_runs(method):
    table = runs("scm/planted", "world", "noise", "seed", "method")
    return table[(table["noise"] == "0.5") & (table["method"] == method)]


def planted():
    yield "Given", "What-if error (worst run)", "Mean-effect error", "Intervals that cover"
    for method, name in METHODS.items():
        part = planted_runs(method)
        what_if = f"{part['what_if_error'].mean():.2f} ({part['what_if_error'].max():.2f})"
        covered = f"{part['covered'].sum():.0f} of {part['intervals'].sum():.0f}" if "label" in method else ""
        yield name, what_if, f"{part['mean_effect_error'].mean():.4f}", covered


def audits():
    yield "Fits", "Count", "With a failure", "The fault's own code is found"
    for kind in ("sound", "leak", "wrong graph", "drift"):
        part = [run[kind] for run in stored("scm/audits").values() if kind in run]
        named = "" if kind == "sound" else sum(each["named"] for each in part)
        yield kind, len(part), sum(bool(each["failures"]) for each in part), named
