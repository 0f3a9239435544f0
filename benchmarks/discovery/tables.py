"""The manual's table of discovery in aligned images."""

from benchmarks.ledger import runs

FIGURES = ("confirmed", "witness", "one_way", "size")
TITLES = ("Confirmed", "Witness", "One-way", "Size")


def cells_of(run, keys=FIGURES):
    return [f"{run[key]:.2f}" for key in keys]


def quality():
    yield "Task", *TITLES, "Queries", "Seconds"
    for task, part in (
        runs("discovery/quality", "task", "kind", "seed").query("kind == 'cnn'").groupby("task")
    ):
        cost = f"{part['queries'].max():,}", f"{part['seconds'].median():.0f}"
        yield task, *cells_of(part[list(FIGURES)].median()), *cost
