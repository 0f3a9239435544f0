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
    table = runs("photos/shortcuts", "mark", "box", "reader", "seed")
    needs, reads = (table[table.reader == each] for each in ("needs", "reads"))
    flagged = table[table.reader != "blind"]["worth a look"].fillna("") != ""
    return (
        f"worth a look in {count(flagged)} fits. It ranks first in {count(needs['rank'] == 1)} if the model "
        f"needs it, and {count(reads['rank'] == 1)} if that knows the flowers too"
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
    table = runs("photos/alarms", "kind", "case", "seed")
    said, sound = table.flagged.where(table.kind == "sound", table.found).map(bool), table.kind == "sound"
    return (
        f"{count(said[~sound])} fits with a planted mark or signature, and {count(said[sound])} of "
        "sound models"
    )


def cells():
    fits = [run["matches"] for key, run in stored("photos/cases").items() if key.startswith("cells")]
    table = pd.concat(map(pd.DataFrame, fits))
    return count(table.agreement > table.class_alone)


def naming():
    return count(
        pd.concat(pd.Series(run["model-labelled"]).notna() for run in stored("photos/naming").values())
    )


def cost():
    run = stored("photos/cost")["600"]
    own = f"{run['seconds']:.0f} s besides the model's time"
    return (
        f"{run['photographs']:,} photographs takes {run['queries']:,} queries, {own}, and "
        f"{run['peak_gb']:.1f} GB"
    )
