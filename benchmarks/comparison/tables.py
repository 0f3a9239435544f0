"""The tables about two models, and two groups."""

from benchmarks.formats import count
from benchmarks.ledger import runs


def _part(task):
    table = runs("comparison/planted", "task", "kind", "seed", "models")
    return table[table.task == task]


def two_models():
    part = _part("models")
    return (
        f"{count(part['first'])} comparisons, and the next has at most {part.next_largest.max():.0%} "
        "of its size"
    )


def proxy():
    part = _part("proxy")
    error = (part.share - part.true_share).abs().max()
    return (
        f"{count(part['first'])}; its share is within {error:.2f}, and its interval covers in "
        f"{count(part.covered)}"
    )
