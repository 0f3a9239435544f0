"""The tables of docs/benchmarks-speed.md."""

from benchmarks.ledger import stored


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


def graphs():
    yield "Concepts", "Call", "Rows", "Rows a second", "Peak memory"
    for key, run in stored("speed/graphs").items():
        name, rows, call = key.split(" | ")
        yield name, f"`{call}`", f"{int(rows):,}", f"{run['rows_a_second']:,.0f}", f"{run['peak_mb']:,.0f} MB"


def image_growth():
    yield "Images", "Fit", "Queries", "Explain all of them"
    table = stored("speed/images")
    first = next(iter(table.values()))
    for count, run in table.items():
        fit, explain = (
            f"{run[key]:.1f} s ({run[key] / first[key]:.1f}×)" for key in ("seconds", "explain_seconds")
        )
        yield f"{int(count):,}", fit, f"{run['queries']:,}", explain


def against_published():
    yield "Fit on digits", "Seconds", "Against the default", "Queries", "Peak memory"
    table = stored("binary_concepts/full-digits")
    ours, theirs = table["default"], table["published"]
    lines = {"the default": ours, "published, N_c = 100": theirs}
    for name, run in lines.items():
        yield (
            name,
            f"{run['seconds']:,.0f}",
            f"{run['seconds'] / ours['seconds']:.0f}×",
            f"{run['queries']:,}",
            f"{run['peak_gb']:.1f} GB",
        )
    for samples in (100, 10):
        step = table[f"step | {samples}"]
        seconds = step["step_seconds"] * step["steps"]
        name = (
            f"published, N_c = {samples}, estimate: {step['steps']:,} steps of {step['step_seconds']:.2f} s"
        )
        yield name, f"{seconds:,.0f}", f"{seconds / ours['seconds']:.0f}×", "", ""
