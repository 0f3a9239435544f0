"""The tables of docs/benchmarks-scm.md."""

import pandas as pd

from benchmarks.ledger import runs, stored


def planted():
    yield (
        "Noise",
        "Method",
        "Runs",
        "What-if error (worst run)",
        "Mean-effect error (worst run)",
        "Decoy's attribution",
        "Intervals that cover",
    )
    table = runs("scm/planted", "world", "noise", "seed", "method")
    order = sorted(table["method"].unique(), key=lambda name: ("label" not in name, "%" in name, name))
    for noise in sorted(table["noise"].unique()):
        for method in order:
            part = table[(table["noise"] == noise) & (table["method"] == method)]
            if len(part):
                what_if, mean = part["what_if_error"], part["mean_effect_error"]
                covered = (
                    f"{part['covered'].sum():.0f} of {part['intervals'].sum():.0f}"
                    if "label" in method
                    else ""
                )
                errors = (
                    f"{what_if.mean():.2f} ({what_if.max():.2f})",
                    f"{mean.mean():.4f} ({mean.max():.4f})",
                )
                yield noise, method, len(part), *errors, f"{part['decoy_attribution'].mean():.4f}", covered


def alerts():
    yield "Seed", "Given", "True effects", "Found", "Worst error"
    for _, run in runs("scm/alerts", "seed", "given").iterrows():
        lists = (", ".join(f"{each:.4f}" for each in run[name]) for name in ("truth", "found"))
        yield run["seed"], run["given"], *lists, f"{run['worst_relative_error']:.0%}"


def rules():
    yield "Mode", "Set: mean (worst seed)", "Cleared: mean (worst seed)", "`achieved` is right"
    table = runs("scm/rules", "seed")
    for mode in ("HDF", "PWF", "OSF"):
        shares = (
            f"{table[f'{mode} {way}'].mean():.1%} ({table[f'{mode} {way}'].min():.1%})"
            for way in ("on", "off")
        )
        yield mode, *shares, f"{table[f'{mode} on, verdict right'].mean():.1%}"


def exact():
    yield "Network", "Given", "Effects", "Mean error", "Largest error"
    for _, run in runs("scm/networks", "kind", "network", "given").query("kind == 'effects'").iterrows():
        yield (
            run["network"],
            run["given"],
            int(run["effects"]),
            f"{run['mean_error']:.4f}",
            f"{run['largest_error']:.4f}",
        )


def learners():
    yield "Network", "Learner", "Structural Hamming distance", "Of those, edges missing or extra"
    for _, run in runs("scm/networks", "kind", "network", "learner").query("kind == 'graph'").iterrows():
        counts = (
            ("refuses categories", "")
            if pd.isna(run["shd"])
            else (int(run["shd"]), int(run["skeleton_errors"]))
        )
        yield run["network"], run["learner"], *counts


def audits():
    yield "Fits", "Count", "With a failure", "The fault's own code, as a failure", "As a failure or a warning"
    for kind in ("sound", "leak", "wrong graph", "drift"):
        part = [run[kind] for run in stored("scm/audits").values() if kind in run]
        caught = ("" if kind == "sound" else sum(each[key] for each in part) for key in ("caught", "named"))
        yield kind, len(part), sum(bool(each["failures"]) for each in part), *caught


def proposals():
    yield "First proposal", "Balanced accuracy", "Completeness added"
    for each in (run["proposal"] for run in stored("scm/audits").values() if "proposal" in run):
        yield f"`{each['rule']}`", f"{each['accuracy']:.2f}", f"{each['gain']:.2f}"


def reports():
    yield "Data", "Completeness", "Concept accuracy", "Edits achieved", "Findings"
    for name, run in stored("scm/reports").items():
        figures = (
            f"{run[key]:.2f}" if key in run else ""
            for key in ("completeness", "concept_accuracy", "achieved")
        )
        yield name, *figures, ", ".join(f"`{code}`" for code in run["findings"])
