"""The tables about discovery in texts."""

from benchmarks.formats import count, span
from benchmarks.ledger import runs

RUN = ["model", "classes", "plant", "seed"]


def planted():
    table = runs("banking/planted", *RUN, "kind").set_index(RUN)
    blind = table.flow[table.kind == "blind"]
    strong, weak = table[table.kind == "strong"], table[table.kind == "weak"]
    few, many = (strong.xs(each, level="classes") for each in ("5", "77"))
    return (
        f"first in {count(few['rank'] == 1)} fits with 5 classes, and first in its class in "
        f"{count(many['rank in class'] == 1)} with 77. If the model only meets it in that class, "
        f"it ranks {span(weak['rank'], '.0f')}. A model taught to ignore it keeps at most "
        f"{(blind[strong.index] / strong.flow).max():.0%} of the flow"
    )


def removals():
    return "; ".join(
        f"{span(part.changed)} of classes for {model} (control {span(part.control)}), "
        f"after a fit of {span(part.seconds, '.0f')} s"
        for model, part in runs("banking/removals", "model", "seed").groupby("model", sort=False)
    )
