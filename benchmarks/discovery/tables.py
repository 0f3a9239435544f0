"""The manual's table of discovery in aligned images."""

from benchmarks.formats import count
from benchmarks.ledger import runs, stored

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


def forest():
    part = runs("discovery/quality", "task", "kind").query("kind == 'forest'")
    return f"{part['confirmed'].median():.2f}"


def _planted(*kinds):
    table = runs("discovery/planted", "kind")
    return table[table["kind"].isin(kinds)]["findings"].map(" ".join)


def mark_read():
    return count(_planted("mark").str.contains("shortcut"))


def mark_unread():
    return count(_planted("shape").str.contains("shortcut"))


def sound_failures():
    return count(_planted("mark", "shape").str.contains("failure"))


def speckle():
    return count(_planted("speckle").str.contains("failure"))


def many_classes():
    return stored("discovery/many_classes")["plain"]["marks found"]
