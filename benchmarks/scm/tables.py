"""Write the tables of the docs from the stored results. Each follows a line such as <!-- planted -->."""

import json
import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
PAGES = ("benchmarks-scm.md", "benchmarks-speed.md", "diconstruct.md")


def stored(name):
    folder, file = name.split("/")
    return json.loads((ROOT / f"benchmarks/{folder}/results/{file}.json").read_text())


def runs(name, *keys):
    return pd.DataFrame(
        [dict(zip(keys, key.split(" | "), strict=False)) | run for key, run in stored(name).items()]
    )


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


def peers():
    yield (
        "Method",
        "Rows",
        "Rows a second",
        "Against SHAP's permutation",
        "Queries a row",
        "Time over the floor",
        "Memory added",
    )
    methods = stored("speed/peers")["peers"]["methods"]
    rates = {name: run["rows"] / run["seconds"] for name, run in methods.items()}
    for name, run in methods.items():
        floor = f"{run['seconds'] / run['model_seconds']:.2f}×" if run.get("queries") else ""
        speed = f"{rates[name]:,.1f}".removesuffix(".0") if rates[name] < 100 else f"{rates[name]:,.0f}"
        ratio, queries = rates[name] / rates["SHAP, permutation"], run.get("queries", 0) / run["rows"]
        yield (
            name,
            f"{run['rows']:,}",
            speed,
            f"{ratio:,.0f}×",
            f"{queries:,.0f}",
            floor,
            f"{run['added_mb']:.0f} MB",
        )


def single():
    run = stored("speed/peers")["peers"]
    ours, model = run["one_row_seconds"], run["one_model_call_seconds"]
    yield "`explain`, on the surrogate", "The model's `predict_proba`", "Ratio"
    yield f"{1000 * ours:.2f} ms", f"{1000 * model:.2f} ms", f"{ours / model:.1f}×"


def growth():
    steps, table = ("fit", "on the model", "on the surrogate"), stored("speed/growth")
    yield (
        "Rows",
        "Concepts",
        "Fit",
        "Explain, on the model",
        "Explain, on the surrogate",
        "The fit's peak memory",
    )
    for key, run in table.items():
        times = (
            f"{run[s]['seconds']:.2f} s ({run[s]['seconds'] / table['10000 | 10'][s]['seconds']:.1f}×)"
            for s in steps
        )
        yield *(f"{int(each):,}" for each in key.split(" | ")), *times, f"{run['fit']['peak_mb']:,.0f} MB"


def slides():
    columns = [f"{figure} {part}" for part in ("val", "test") for figure in ("task", "concepts", "fidelity")]
    yield "Model", "Runs", *(each.capitalize().replace(" ", ", ") for each in columns), "Leakage"
    for name, part in runs("diconstruct/slides", "model", "run").groupby("model", sort=False):
        cells = [part[each].dropna() for each in [*columns, "leakage"]]
        spread = [f" ± {each.std():.2f}" if each.nunique() > 1 else "" for each in cells]
        yield (
            name,
            len(part),
            *(
                f"{each.mean():.2f}{more}" if len(each) else ""
                for each, more in zip(cells, spread, strict=True)
            ),
        )


def tuning():
    yield "World", "Method", "Best γ, β, L, N, clamp", "What-if error", "Mean-effect error"
    for world, part in runs("diconstruct/tuning", "world", "mechanism", "trial").groupby("world"):
        best = part.loc[part.groupby("mechanism")["validation"].idxmin()]
        lines = [
            (run["mechanism"], ", ".join(f"{each:g}" for each in run["settings"].values()), run)
            for _, run in best.iterrows()
        ]
        for setting in ("model, labels at hand", "model, 10% labelled", "scores, labels at hand"):
            lines.append((f"default: {setting}", "", stored("scm/planted")[f"{world} | 0.5 | 0 | {setting}"]))
        for name, settings, run in lines:
            yield world, name, settings, f"{run['what_if_error']:.2f}", f"{run['mean_effect_error']:.4f}"


def markdown(found):
    heading, *lines = globals()[found[1]]()
    rows = [heading, ["---"] * len(heading), *lines]
    return f"<!-- {found[1]} -->\n" + "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


if __name__ == "__main__":
    for page in (ROOT / "docs" / name for name in PAGES):
        page.write_text(re.sub(r"<!-- (\w+) -->\n(\|.*\n)*", markdown, page.read_text()))
