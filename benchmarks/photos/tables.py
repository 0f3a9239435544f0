"""The tables about photographs."""

import pandas as pd

from benchmarks.formats import count, span
from benchmarks.ledger import runs, stored

BOXES = {"resnet": "ResNet", "vit": "ViT"}


def removal_runs():
    return runs("photos/removals", "task", "box", "seed")


def removals():
    yield "Photographs", "Class changed", "Control", "Median area", "whybox", "CRAFT", "Superpixels"
    for (task, box), part in removal_runs().groupby(["task", "box"], sort=False):
        mean = part.mean(numeric_only=True)
        yield (
            f"`{task}`, {BOXES[box]}",
            f"{mean.changed:.2f} ({span(part.changed)})",
            *(f"{mean[name]:.2f}" for name in ("control", "area", "changed beside rivals")),
            *(f"{mean[name]:.2f}; {mean[f'{name}, any try']:.2f}" for name in ("craft", "superpixels")),
        )


def shortcuts():
    yield "Model, mark", "Ranked first", "Worth a look", "Read at", "Overlap", "Flow", "Blind model's flow"
    table = runs("photos/shortcuts", "mark", "box", "reader", "seed")
    for (reader, mark), part in table[table.reader != "blind"].groupby(["reader", "mark"]):
        yield (
            f"{reader} the {mark}",
            count(part["rank"] == 1),
            count(part["worth a look"].fillna("") != ""),
            *(span(part[name]) for name in ("read", "overlap", "flow")),
            f"{part['blind flow'].max():.3f}",
        )


def blind():
    table = runs("photos/shortcuts", "mark", "box", "reader", "seed").query("reader == 'blind'")
    kept = table.dropna(subset="rank")
    return f"{count(table['rank'].notna())} marks, at rank {span(kept['rank'].astype(int), 'd')}"


def _first_on_object(reads):
    table = runs("photos/cases", "reads", "box", "seed")
    return table["on object"][table.reads == reads].str[0]


def off_object():
    return f"{1 - _first_on_object('background').max():.0%}"


def on_object():
    return f"{_first_on_object('object').min():.0%}"


def alarms():
    yield "Model", "Fits that say “shortcut”"
    table = runs("photos/alarms", "kind", "case", "seed")
    table["said"] = table.flagged.where(table.kind == "sound", table.found).map(bool)
    for (kind, case), part in table.groupby(["kind", "case"], sort=False):
        yield f"{kind}: {case}", count(part.said)


def cells():
    yield "Recipe", "Concepts", "Mean match", "The class alone", "Best match", "Concepts that beat the class"
    ours = [run["matches"] for key, run in stored("photos/cases").items() if key.startswith("cells")]
    for recipe, fits in (("photos", ours), ("default", [stored("discovery/harder")["cells"]["matches"]])):
        table = pd.concat(map(pd.DataFrame, fits))
        yield (
            recipe,
            span(pd.Series(map(len, fits)), "d"),
            *(f"{each:.2f}" for each in (table.agreement.mean(), table.class_alone.mean())),
            f"{table.agreement.max():.2f}",
            count(table.agreement > table.class_alone),
        )


def naming():
    yield "Galleries", "Concepts named", "Of each fit's first ten"
    for key, run in stored("photos/naming").items():
        (task, box, _), names = key.split(" | "), pd.Series(run["model-labelled"])
        yield f"`{task}`, {BOXES[box]}", count(names.notna()), count(names[:10].notna())


def cost():
    yield "Photographs", "Queries", "Seconds, besides the model's", "Peak memory"
    run = stored("photos/cost")["flowers"]
    yield (
        f"{run['photographs']:,}",
        f"{run['queries']:,}",
        f"{run['seconds']:.0f}",
        f"{run['peak_gb']:.1f} GB",
    )
