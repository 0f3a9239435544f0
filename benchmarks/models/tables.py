"""The manual's figure of agreement with models."""

from benchmarks.ledger import stored

TOLERANCE = 1e-5


def holds(figures):
    return "refused" not in figures and figures["gap"] <= TOLERANCE and not figures["other_decisions"]


def agreement():
    runs = stored("models/agreement").values()
    return f"{sum(map(holds, runs))} of {len(runs)}"
