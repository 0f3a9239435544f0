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
