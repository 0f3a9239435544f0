"""The manual's table of agreement with models."""

from benchmarks.ledger import stored

TOLERANCE = 1e-5


def holds(figures):
    return "refused" not in figures and figures["gap"] <= TOLERANCE and not figures["other_decisions"]


def agreement():
    yield "Combinations", "The model's own answers", "Largest gap"
    runs = stored("models/agreement").values()
    yield len(runs), sum(map(holds, runs)), f"{max(run.get('gap', 0) for run in runs):.1e}"
