"""The README's headline figures."""

from benchmarks.ledger import stored
from benchmarks.scm.tables import planted_runs


def headlines():
    yield "Figure", "whybox", "Against"
    ours, theirs = (planted_runs(each)["what_if_error"].mean() for each in ("model, labels at hand", "local"))
    yield (
        "[What-if error](docs/benchmarks.md#are-what-ifs-right) on planted tables",
        f"{ours:.2f}",
        f"{theirs:.2f} for DiConStruct, untuned",
    )
    digits = stored("binary_concepts/full-digits")
    yield (
        "[Edits of digits](docs/papers.md#binary-concepts) that give the predicted class",
        f"{digits['default']['confirmed']:.0%}",
        f"{digits['published figures']['confirmed']:.0%} for the published method",
    )
