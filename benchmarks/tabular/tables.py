"""The tables of the pages about tables."""

from benchmarks.ledger import stored


def edits():
    shares = ("possible", "achieved", "achieved where possible", "held where possible", "same over seeds")
    yield (
        "Table",
        "Edits",
        "Keep the constraints",
        "Achieved",
        "Achieved where possible",
        "Others held where possible",
        "Same over five seeds",
        "What-ifs a second",
        "Unread column",
    )
    for table, run in stored("tabular/edits").items():
        speed, unread = f"{round(run['edits a second'], -3):,.0f}", f"{run['unread effect']:g}"
        yield f"`{table}`", f"{run['edits']:,}", *(f"{run[each]:.2%}" for each in shares), speed, unread


def advice():
    yield (
        "Table",
        "Adverse rows",
        "Have a reason",
        "True, and help",
        "Same over five seeds",
        "With discovered rules: have a reason; true, and help",
        "Have recourse",
        "Its CSV works",
        "Rows a second",
    )
    runs = stored("tabular/advice")
    for table in dict.fromkeys(key.split(" | ")[0] for key in runs):
        given, found, recourse = (runs[f"{table} | {each}"] for each in ("given", "discovered", "recourse"))
        shares = [f"{given[each]:.1%}" for each in ("with_reason", "sound", "seeds_alike")]
        shares += [
            f"{found['with_reason']:.1%}; {found['sound']:.1%}",
            f"{recourse['found']:.1%}",
            f"{recourse['works']:.1%}",
        ]
        yield f"`{table}`", f"{given['rows']:,}", *shares, f"{recourse['rows_a_second']:,.0f}"


def recourse():
    yield "Table", "Method", "Found", "Columns", "Size", "Holds when overshot", "Rows a second"
    for key, run in stored("tabular/recourse").items():
        table, method = key.split(" | ")
        figures = (
            f"{run['found']:.0%}",
            f"{run['columns']:.2f}",
            f"{run['size']:.2f}",
            f"{run['overshot']:.0%}",
        )
        yield f"`{table}`", method, *figures, f"{run['rows_a_second']:.1f}"
