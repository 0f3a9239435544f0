"""The table about the demos' reports."""

from benchmarks.ledger import stored


def demos():
    yield "Demo", "CPU seconds", "Largest report, MB", "Sideways scroll, px", "Serious findings"
    for name, run in stored("reports/demos").items():
        pages = run["reports"].values()
        size, overflow = (max(each[key] for each in pages) for key in ("megabytes", "overflow"))
        yield name, f"{run['seconds']:.0f}", f"{size:.2f}", overflow, sum(len(e["serious"]) for e in pages)
