"""The manual's tables of rules, reasons and recourse."""

import numpy as np

from benchmarks.ledger import runs, stored


def edits():
    own = runs("tabular/edits", "table")
    return (
        f"{own['possible'].min():.1%} of edits keep the constraints, and "
        f"{own['achieved where possible'].min():.1%} of possible ones are achieved"
    )


def advice():
    own = runs("tabular/advice", "table", "kind")
    return f"{(own.found * own.works).min():.1%}"


def recourse():
    yield "Table", "Columns changed", "Size", "Rows a second"
    for name, both in runs("tabular/recourse", "table", "method").groupby("table", sort=False):
        keys = ("columns", "size", "rows_a_second")
        yield f"`{name}`", *("; ".join(f"{each:.1f}" for each in both[key]) for key in keys)


def mining():
    yield "Table", "Families", "Surrogate tree"
    table = runs("tabular/mining", "kind", "table", "seed").query("kind == 'completeness'")
    for name, part in table.groupby("table", sort=False):
        means = (np.mean([*part[each]], axis=0) for each in ("completeness", "tree"))
        yield f"`{name}`", *("{:.3f}; {:.3f}".format(*each) for each in means)


def impossible():
    own = runs("tabular/impossible", "table", "kind")
    return f"{own['mean'].max():.1%} of a table's edits, and {own['worst'].max():.1%} of a concept's"


def _recovered(model, figure):
    own = [run for key, run in stored("tabular/mining").items() if key.startswith(f"planted | {model}")]
    return f"{sum(run[figure] == 8 for run in own)} of {len(own)}"


def planted_read():
    return _recovered("its causes", "read")


def planted_whole():
    return _recovered("all columns", "families")


def wide():
    return f"{stored('tabular/mining')['wide']['seconds']:.1f}"
