"""The README's answers and headline figures."""

from benchmarks.cebab.tables import ratios
from benchmarks.ledger import stored
from benchmarks.photos.tables import removal_runs
from benchmarks.scm.tables import planted_runs

PICTURE = "![A drawn apple tree, with its watermark and without](docs/pictures/demo.png)<br>"


def first():
    return stored("readme/answers")["first"]["answer"]


def answers():
    yield "The model reads", "An answer from the demos"
    for kind in ("table", "photograph", "text"):
        yield f"a {kind}", PICTURE * (kind == "photograph") + stored("readme/answers")[kind]["answer"]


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
    ours, theirs = removal_runs()[["changed beside rivals", "craft, any try"]].mean()
    yield (
        "[Photographs](docs/photographs.md#how-well-does-it-work) whose class a removal changes",
        f"{ours:.0%}",
        f"{theirs:.0%} for CRAFT's best of seven tries, at equal area",
    )
    yield (
        "[Error on people's rewrites](docs/text.md#how-well-does-it-work) of reviews, for a transformer",
        f"{ratios('minilm').mean():.2f}",
        "1.00 for the S-learner",
    )
