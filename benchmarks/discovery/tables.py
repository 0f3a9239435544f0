"""The tables of docs/benchmarks-discovery.md."""

import numpy as np
import pandas as pd

from benchmarks.ledger import runs, stored
from whybox.metrics.images import consistency

FIGURES = ("confirmed", "witness", "one_way", "size")
TITLES = ("Confirmed", "Witness", "One-way", "Size")


def cells_of(run, keys=FIGURES):
    return [f"{run[key]:.2f}" if pd.notna(run.get(key)) else "" for key in keys]


def codes(findings):
    return ", ".join(f"`{each.split(': ')[1]}` ({each.split(': ')[0]})" for each in findings) or "none"


def quality():
    def spread(values, key):
        return f"{values.median():.2f} ({values.max() if key == 'size' else values.min():.2f})"

    yield "Task", "Black box", *TITLES, "Coverage", "Consistency", "Queries", "Seconds"
    for (task, kind), part in runs("discovery/quality", "task", "kind", "seed").groupby(["task", "kind"]):
        steady = consistency([np.array(each) for each in part["transitions"]])
        figures = (spread(part[key], key) for key in (*FIGURES, "coverage"))
        yield (
            task,
            kind,
            *figures,
            f"{steady:.2f}",
            f"{part['queries'].max():,}",
            f"{part['seconds'].median():.0f}",
        )
        yield "", "*paste*", *cells_of(pd.DataFrame(list(part["paste"])).median()), "", "", "", ""


def ablation():
    yield "Recipe", *TITLES, "TTE", "Queries"
    for change, run in stored("discovery/ablation").items():
        yield change, *(f"{run[key]:.3f}" for key in FIGURES), f"{run['tte']:.2f}", f"{run['queries']:,}"


def many_classes():
    yield "World", "Concepts", "Marks found", "Confirmed", "Queries", "Seconds", "Peak memory"
    for name, run in stored("discovery/many_classes").items():
        if "concepts" in run:
            cost = f"{run['queries']:,}", f"{run['seconds']:.0f}", f"{run['peak_gb']:.1f} GB"
            yield name, run["concepts"], run["marks found"], *cells_of(run, ["confirmed"]), *cost


def code_search():
    yield "Classes", "Seconds"
    for name, run in stored("discovery/many_classes").items():
        if "switches" in run:
            yield f"{int(name.split(' | ')[1]):,}", f"{run['cpu_seconds']:.1f}"


def two_models():
    yield (
        "The model reads",
        "Accuracy",
        "Change on the mark",
        "Confirmed",
        "Seeds on target",
        "`shortcut` found",
        "Failed audits",
    )
    table = runs("discovery/planted", "case", "seed")
    for name in ("mark", "shape"):
        part = table[table["case"] == name]
        on = pd.Series([each["mark"] for each in part["on"]], part.index)
        met = ((on >= 0.8) if name == "mark" else (on <= 0.05)) & (part["confirmed"] >= 0.85)
        ranges = (
            f"{each.min():.2f} to {each.max():.2f}" for each in (part["accuracy"], on, part["confirmed"])
        )
        counts = (sum(text in str(each) for each in part["findings"]) for text in ("shortcut", "failure"))
        yield f"the {name}", *ranges, f"{met.sum()} of {len(part)}", *counts


def planted():
    yield "Case", "Concepts", "Best match with each true one", "Findings"
    for _, run in runs("discovery/planted", "case", "seed").iterrows():
        if run["case"] not in ("mark", "shape"):
            matches = run["match"].items() if isinstance(run["match"], dict) else ()
            yield (
                run["case"],
                run["concepts"],
                ", ".join(f"{name} {each:.2f}" for name, each in matches),
                codes(run["findings"]),
            )


def harder():
    keys = ("coverage", "confirmed", "witness", "size")
    yield "Task", "Concepts", *map(str.capitalize, keys), "Queries", "Seconds", "Peak memory"
    table = stored("discovery/harder")
    for name in ("ten digits", "cells", "cells | resnet-50"):
        run = table[name]
        cost = f"{run['queries']:,}", f"{run['seconds']:.0f}", f"{run['peak_gb']:.1f} GB"
        yield name.replace(" |", ","), run["concepts"], *cells_of(run, keys), *cost


def matches():
    run = stored("discovery/harder")["cells"]
    yield "Concept", "Best-matching attribute", "Agreement", "Of the class alone"
    for each, about in zip(run["matches"], run["descriptions"], strict=True):
        yield (
            f"{each['concept']} ({about})",
            f"{each['named']}: {each['value']}",
            *cells_of(each, ("agreement", "class_alone")),
        )


def shortcuts():
    yield "Planted cue", "Other cells that it turns", "First concept", "Its flip changes", "Findings"
    for name in ("tint", "mark anywhere"):
        run = stored("discovery/harder")[f"cells | {name}"]
        yield (
            name,
            f"{run['cue decides']:.0%}",
            run["descriptions"][0],
            f"{run['changed'][0]:.0%}",
            codes(run["findings"]),
        )
