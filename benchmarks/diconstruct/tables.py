"""The tables of docs/diconstruct.md."""

from benchmarks.ledger import runs, stored


def slides(task):
    columns = [f"{figure} {part}" for part in ("val", "test") for figure in ("task", "concepts", "fidelity")]
    yield "Model", "Runs", *(each.capitalize().replace(" ", ", ") for each in columns), "Leakage"
    for name, part in (
        runs("diconstruct/slides", "data", "model", "run").query("data == @task").groupby("model", sort=False)
    ):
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
    yield (
        "World",
        "Method",
        "Best γ, β, L, N, clamp",
        "What-if error",
        "Mean-effect error",
        "Of the best tuned",
    )
    for world, part in runs("diconstruct/tuning", "world", "mechanism", "trial").groupby("world"):
        best = part.loc[part.groupby("mechanism")["validation"].idxmin()]
        lines = [
            (run["mechanism"], ", ".join(f"{each:g}" for each in run["settings"].values()), run)
            for _, run in best.iterrows()
        ]
        for setting in ("model, labels at hand", "model, 10% labelled", "scores, labels at hand"):
            lines.append((f"default: {setting}", "", stored("scm/planted")[f"{world} | 0.5 | 0 | {setting}"]))
        for name, settings, run in lines:
            errors = f"{run['what_if_error']:.2f}", f"{run['mean_effect_error']:.4f}"
            share = "" if settings else f"{run['mean_effect_error'] / best['mean_effect_error'].min():.0%}"
            yield world, name, settings, *errors, share
