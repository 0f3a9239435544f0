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
    given, recourse = (own[own["kind"] == each] for each in ("given", "recourse"))
    return (
        f"{given.with_reason.min():.1%} of decisions have a reason, {given.sound.min():.1%} of reasons hold, "
        f"and {(recourse.found * recourse.works).min():.1%} get recourse that works"
    )


def recourse():
    yield "Table and method", "Columns changed", "Size", "Rows a second"
    for key, run in stored("tabular/recourse").items():
        figures = f"{run['columns']:.2f}", f"{run['size']:.2f}", f"{run['rows_a_second']:.1f}"
        yield "`{}`, {}".format(*key.split(" | ")), *figures


def mining():
    yield "Table", "Families", "Yes-or-no rules", "Surrogate tree", "Impossible pairs: named", "Discovered"
    now, before = (runs(f"tabular/{each}", "kind", "table", "seed") for each in ("mining", "mining-before"))
    edits = stored("tabular/impossible")
    for name in now.query("kind == 'completeness'")["table"].unique():
        sources = (now, "completeness"), (before, "completeness"), (now, "tree")
        means = (np.mean([*frame.loc[frame["table"] == name, column]], axis=0) for frame, column in sources)
        pairs = ("{mean:.1%}; {worst:.1%}".format(**edits[f"{name} | {e}"]) for e in ("named", "discovered"))
        yield f"`{name}`", *("{:.3f}; {:.3f}".format(*each) for each in means), *pairs


def _recovered(model, figure):
    own = [run for key, run in stored("tabular/mining").items() if key.startswith(f"planted | {model}")]
    return f"{sum(run[figure] == 8 for run in own)} of {len(own)}"


def planted_read():
    return _recovered("its causes", "read")


def planted_whole():
    return _recovered("all columns", "families")


def wide():
    return f"{stored('tabular/mining')['wide']['seconds']:.1f}"


def wide_before():
    return f"{stored('tabular/mining-before')['wide']['seconds']:.1f}"
