"""The table of docs/models.md."""

from benchmarks.ledger import stored

TOLERANCE = 1e-5


def holds(figures):
    return "refused" not in figures and figures["gap"] <= TOLERANCE and not figures["other_decisions"]


def agreement():
    yield "Combinations", "The model's own answers", "Refused", "Largest gap"
    runs = stored("models/agreement").values()
    gap = max(run.get("gap", 0) for run in runs)
    yield len(runs), sum(map(holds, runs)), sum("refused" in run for run in runs), f"{gap:.1e}"
