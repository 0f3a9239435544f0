"""The manual's figures of reasons, letters and codes."""

from benchmarks.ledger import runs, stored


def _part(kind):
    table = runs("advice/reasons", "kind", "case")
    return table[table["kind"] == kind]


def first():
    return f"{_part('planted').right.mean():.0%}"


def faults():
    own = _part("real")
    return f"{(own.untrue + own.repeats).sum():.0f} of {own.facts.sum():,.0f}"


def codes():
    run = stored("advice/reasons")["codes"]
    return f"{len(run['flagged'])} of {run['columns']}"


def growth():
    narrow, wide = _part("growth").seconds
    return f"{wide / narrow:.1f}"


def _good(dictionary):
    table = runs("advice/letters", "table", "dictionary")
    return str(table.good[table.dictionary == str(dictionary)].sum())


def worded():
    return _good(True)


def bare():
    return _good(False)
