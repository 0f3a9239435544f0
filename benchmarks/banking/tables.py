"""The tables about discovery in texts."""

from benchmarks.formats import count, span
from benchmarks.ledger import runs

RUN = ["model", "classes", "plant", "seed"]


def planted():
    yield "Model, classes", "Read at", "Rank", "First", "First in its class", "Worth a look", "Blind flow"
    table = runs("banking/planted", *RUN, "kind").set_index(RUN)
    blind = table.flow[table.kind == "blind"]
    for (kind, model, classes), part in table[table.kind != "blind"].groupby(["kind", "model", "classes"]):
        yield (
            f"{model}, {classes}" + ", weak" * (kind == "weak"),
            f"{part.read.mean():.2f}",
            span(part["rank"], ".0f"),
            *(count(each) for each in (part["rank"] == 1, part["rank in class"] == 1, part.flagged)),
            f"{(blind[part.index] / part.flow).max():.1%}" * (kind == "strong"),
        )


def removals():
    yield "Model", "Class changed", "Control", "Classes with a reason", "Queries", "Fit", "Peak memory"
    for model, part in runs("banking/removals", "model", "seed").groupby("model", sort=False):
        yield (
            model,
            *(span(part[name], ".2f") for name in ("changed", "control")),
            span(part["classes with a reason"], "d"),
            f"{part.queries.max():,}",
            f"{span(part.seconds, '.0f')} s",
            f"{part.peak_mb.max() / 1024:.1f} GB",
        )
