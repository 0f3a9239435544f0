"""The manual's tables of DiConStruct."""

import pandas as pd

from benchmarks.ledger import commits, runs, stored


def fidelity():
    models = ("a constant", "global", "local", "local without the score", "whybox's default")
    yield "Task", "Constant", "Global", "Local", "Local without the score", "Default"
    for task, part in runs("diconstruct/slides", "data", "model", "run").groupby("data", sort=False):
        means = part.groupby("model")["fidelity test"].mean()
        yield task.replace("myocardial_", ""), *(f"{means[each]:.1f}" for each in models)


def tuning():
    yield "Method", "What-if error", "Mean-effect error"
    trials = runs("diconstruct/tuning", "world", "mechanism", "trial")
    best = trials.loc[trials.groupby(["world", "mechanism"])["validation"].idxmin()]
    parts = {f"{name}, tuned": part for name, part in best.groupby("mechanism")}
    for setting in ("model, labels at hand", "scores, labels at hand"):
        own = [stored("scm/planted")[f"{world} | 0.5 | 0 | {setting}"] for world in best["world"].unique()]
        parts[f"default: {setting}"] = pd.DataFrame(own)
    for name, part in parts.items():
        yield name, f"{part['what_if_error'].mean():.2f}", f"{part['mean_effect_error'].mean():.4f}"


def commit():
    return commits("diconstruct/slides", "diconstruct/tuning")
