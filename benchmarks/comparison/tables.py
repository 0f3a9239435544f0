"""The tables about two models, and two groups."""

from benchmarks.formats import count
from benchmarks.ledger import runs


def _part(task):
    table = runs("comparison/planted", "task", "kind", "seed", "models")
    return table[table.task == task]


def two_models():
    yield "Concepts", "Models", "Planted one first", "And alone", "Next largest, at most", "Against itself"
    for (kind, models), part in _part("models").groupby(["kind", "models"], sort=False):
        sizes = f"{part.next_largest.max():.0%}", f"{part.itself.max():g}"
        yield kind, models, count(part["first"]), count(part.alone), *sizes


def proxy():
    yield "Concepts", "Proxy first", "Share's error, mean", "At most", "Interval holds the truth"
    for kind, part in _part("proxy").groupby("kind", sort=False):
        error = (part.share - part.true_share).abs()
        yield kind, count(part["first"]), f"{error.mean():.2f}", f"{error.max():.2f}", count(part.covered)
