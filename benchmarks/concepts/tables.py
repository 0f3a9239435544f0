"""The figures about ready-made concepts."""

from benchmarks.concepts.planted import BIAS
from benchmarks.formats import span
from benchmarks.ledger import runs


def _planted():
    return runs("concepts/planted", "world", "concept")


def measured():
    return span(_planted().effect, ".3f")


def first():
    table = _planted()
    return f"{((table.effect > table.next) & (table.effect > BIAS / 2)).sum()} of {len(table)}"


def unclaimed():
    return str(_planted().unclaimed.min())
