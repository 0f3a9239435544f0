from benchmarks.formats import count
from benchmarks.ledger import runs


def _held(table):
    return f"{table.held.sum():,} of {table.printed.sum():,}"


def demos():
    return _held(runs("replay/demos", "name"))


def real():
    return _held(runs("replay/real", "name", "seed"))


def same_first():
    return count(runs("replay/real", "name", "seed")["first"].map(lambda each: len(set(each.values())) == 1))
