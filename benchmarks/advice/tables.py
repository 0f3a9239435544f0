"""The manual's figures of reasons and codes."""

from benchmarks.ledger import runs, stored


def _part(kind):
    table = runs("advice/reasons", "kind")
    return table[table["kind"] == kind]


def first():
    return f"{_part('planted').right.mean():.0%}"


def faults():
    own = _part("real")
    return f"{(own.untrue + own.repeats).sum():.0f} of {own.facts.sum():,.0f}"


def codes():
    run = stored("advice/reasons")["codes"]
    return f"{len(run['flagged'])} of {run['columns']}"
