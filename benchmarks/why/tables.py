"""The tables about one input."""

import numpy as np
import pandas as pd

from benchmarks.ledger import runs

METHODS = ("whybox", "SHAP", "LIME")


def photos():
    yield "Photographs", "With a reason", "Queries, most", "Area", "By SHAP", "By LIME"
    for name, part in runs("why/photos", "task", "at").query("task != 'time'").groupby("task", sort=False):
        compared = part.dropna(subset="LIME")
        yield (
            f"`{name}`",
            f"{part.counts.sum()} of {len(part)}",
            f"{part.queries.max():.0f}",
            *(f"{compared[each].mean():.1%}" for each in ("area", "SHAP", "LIME")),
        )


def texts():
    """Where a method does not turn a review, it is charged half of the words."""

    def cells(part, method):
        queries, removed, rewritten = pd.DataFrame(list(part[method]), part.index, dtype=float).T.values
        charged = np.where(np.isnan(removed), part.length / 2, removed)
        return f"{queries.mean():.0f}", f"{charged.mean():.1f}", f"{rewritten.sum() / part.named.sum():.0%}"

    parts = dict([*runs("why/texts", "size", "at").query("size != 'time'").groupby("size", sort=False)])
    sizes = "; ".join(f"{len(part)} {name}" for name, part in parts.items())
    yield sizes, "Queries", "Words removed", "Named words that people rewrote"
    for method in METHODS:
        yield method, *map("; ".join, zip(*(cells(each, method) for each in parts.values()), strict=True))


def pairs():
    table = runs("why/pairs", "field", "at")
    ours, theirs = (np.sum(list(table[method]), axis=0) for method in METHODS[:2])
    return (
        f"{len(table)} edited pairs, {ours[1]} of the {table.named.sum()} named words lay in the edited "
        f"field and {ours[2]} were edited words (SHAP: {theirs[1]} and {theirs[2]}, "
        f"in {theirs[0] / ours[0]:.0f} times the calls). "
        f"The template was whole in {table.whole.sum()} of {table.calls.sum()} calls"
    )


def own_time():
    timed = (runs(f"why/{name}", "kind", "at").query("kind == 'time'") for name in ("photos", "texts"))
    return " and ".join(f"{each.own.sum() / each.model.sum():.0%}" for each in timed)
