"""The manual's figures of discovery in aligned images."""

from benchmarks.formats import count, span
from benchmarks.ledger import runs, stored


def quality():
    table = runs("discovery/quality", "task", "kind", "seed").query("kind == 'cnn'")
    tasks = table.groupby("task")[["confirmed", "size", "seconds"]].median()
    return (
        f"{span(tasks.confirmed)} of flips are confirmed, at a size of {span(tasks['size'])}, "
        f"after {span(tasks.seconds, '.0f')} s and up to {table.queries.max():,} queries"
    )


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
