"""The manual's tables of rules, reasons and recourse."""

from benchmarks.ledger import runs, stored


def advice():
    yield (
        "Table",
        "Edits keep the constraints",
        "Achieved where possible",
        "Have a reason",
        "Reasons hold",
        "Recourse works",
    )
    table = stored("tabular/advice")
    for name, edits in stored("tabular/edits").items():
        given, recourse = table[f"{name} | given"], table[f"{name} | recourse"]
        shares = edits["possible"], edits["achieved where possible"], given["with_reason"], given["sound"]
        yield f"`{name}`", *(f"{each:.1%}" for each in (*shares, recourse["found"] * recourse["works"]))


def recourse():
    yield "Table and method", "Columns changed", "Size", "Rows a second"
    for key, run in stored("tabular/recourse").items():
        figures = f"{run['columns']:.2f}", f"{run['size']:.2f}", f"{run['rows_a_second']:.1f}"
        yield "`{}`, {}".format(*key.split(" | ")), *figures


def mining():
    yield "Table", "whybox", "RuleFit", "Surrogate tree"
    table = runs("tabular/mining", "table", "count", "method", "seed")
    for name in table.query("count == 'auto'")["table"]:
        own = table[table["table"] == name].groupby(["method", "count"])["completeness"].agg(list)
        rulefit = own.get(("rulefit", "both"), [None])[0]
        ours, tree = (
            [sum(own[each, n]) / len(own[each, n]) for n in ("6", "12")] for each in ("whybox", "tree")
        )
        yield f"`{name}`", *("{:.3f}; {:.3f}".format(*each) if each else "" for each in (ours, rulefit, tree))


def copies():
    own = [run for key, run in stored("tabular/mining").items() if key.startswith("copies")]
    return f"{sum(bool(run['copies']) for run in own)} of {len(own)}"


def wide():
    return f"{stored('tabular/mining')['wide']['seconds']:.0f}"
