"""Results that set a few figures side by side for each concept or input."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whybox.errors import WhyboxError, check_count
from whybox.outputs.numbers import listed
from whybox.plots.frames import MOST_ROWS, effect_names, subjects
from whybox.plots.style import AMBER, FAINT, GOOD, INK, LOWERS, MUTED, RAISES, figure, label, name_rows, quiet
from whybox.results import Decisive

MARKS = [(RAISES, "o"), (LOWERS, "s"), (GOOD, "^"), (INK, "D"), (AMBER, "v"), (MUTED, "P")]


def plot_comparison(frame: pd.DataFrame) -> Figure:
    frame = frame.assign(name=effect_names(frame))
    ((subject, words),) = subjects(frame.assign(effect=frame["difference"].fillna(0)), 1).items()
    own = _largest(frame[frame["class"] == subject], "difference")
    series = {
        "this model": own[["effect"]],
        "the other": own[["other"]],
        "their difference": own[["difference", "lower", "upper"]],
    }
    return _dots("Each concept's effect on two models", list(own["name"]), series, f"effect on {words}")


def plot_groups(effects: pd.DataFrame) -> Figure:
    effects = effects.assign(name=effect_names(effects))
    ((subject, words),) = subjects(effects, 1).items()
    own = effects[(effects["class"] == subject) & (effects["kind"] != "direct")]
    names = list(_largest(own, "effect")["name"])
    series = _by_group(own, "name", names, ["effect", "lower", "upper"])
    return _dots("Each concept's total effect in each group", names, series, f"effect on {words}")


def plot_gaps(gaps: pd.DataFrame) -> Figure:
    ((subject, words),) = subjects(gaps.assign(effect=gaps["gap"]), 1).items()
    own = gaps[gaps["class"] == subject].dropna(subset="share")
    if own.empty:
        raise WhyboxError(
            "No gap between these groups can be told from chance, so there is no share to plot."
        )
    names = list(_largest(own.assign(name=own["concept"]), "share")["name"])
    series = _by_group(own, "concept", names, ["share", "lower", "upper"])
    title = f"Each concept's share of a group's gap from {own['against'].iloc[0]}"
    return _dots(title, names, series, f"share of the gap in {words}", share=True)


def plot_removals(removals: pd.DataFrame, rows: int = 20) -> Figure:
    own = removals.head(check_count("rows", rows, 1, 100))
    names = [f"{name} {about}" for name, about in own["description"].items()]
    series = {"taken away": own[["changed"]], "the same edit in the wrong place": own[["control"]]}
    return _dots("How often removing each concept changes the class", names, series, "", share=True)


def plot_mistakes(mistakes: pd.DataFrame, rows: int = 20) -> Figure:
    own = mistakes.head(check_count("rows", rows, 1, 100))
    words = {"mended": "mistakes mended", "control": "by the control", "broken": "right answers lost"}
    series = {each: own[[column]] for column, each in words.items()}
    names = list(own["concept"] + " " + own["description"])
    return _dots("What removing each concept does to the model's mistakes", names, series, "inputs")


def plot_decisive(found: Decisive, rows: int = 12) -> Figure:
    shown = np.arange(min(check_count("rows", rows, 1, 50), len(found)))
    own, names = found.output.group(found.before[shown]), found.concepts.columns
    steps = {"as it is": found.before, "without them": found.without, "control": found.control}
    series = {
        name: pd.DataFrame(found.output.chances(scores[shown])[shown, own])
        for name, scores in (steps | {"with only the sufficient ones": found.alone}).items()
    }
    lines = [
        f"{found.concepts.index[at]} ({found.output.groups[own[at]]}): "
        + (listed([*names[found.removed[at]]]) if found.counts[at] else "no reason")
        for at in shown
    ]
    title = f"Each {found.noun}'s necessary concepts, on the {found.measured_on}"
    return _dots(title, lines, series, "probability of its own class")


def _largest(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    ordered = frame.sort_values(column, key=lambda each: -each.abs(), kind="stable")
    return ordered.drop_duplicates("name").head(MOST_ROWS)


def _by_group(frame: pd.DataFrame, key: str, names: list[Any], columns: list[str]) -> dict[str, pd.DataFrame]:
    groups = frame.groupby("group", sort=False, dropna=False)
    return {str(group): own.set_index(key)[columns].reindex(names) for group, own in groups}


def _dots(
    title: str, names: list[Any], series: Mapping[str, pd.DataFrame], scale: str, share: bool = False
) -> Figure:
    """Each series has a line for each name: a figure, and perhaps the two ends of its interval."""
    made = figure(8, 1.8 + len(names) * min(0.12 + 0.1 * len(series), 0.8), title)
    axes, keys = quiet(made.subplots()), []
    axes.axvline(0, color=MUTED, linewidth=1)
    offsets = np.linspace(-0.4, 0.4, len(series) + 2)[1:-1]
    for frame, offset, (colour, marker) in zip(series.values(), offsets, cycle(MARKS)):
        (values, *ends), at = frame.to_numpy(float).T, np.arange(len(names)) + offset
        keys += axes.plot(values, at, marker, color=colour, markersize=5)
        if ends:
            axes.hlines(at, *ends, color=colour, linewidth=1.4)
    for between in np.arange(1, len(names)) - 0.5:
        axes.axhspan(between, between, color=FAINT, linewidth=0.6)
    name_rows(axes, names)
    axes.set_xlabel(scale, fontsize=9)
    if share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    made.legend(
        keys, [label(each) for each in series], loc="outside lower right", ncols=4, frameon=False, fontsize=9
    )
    return made
