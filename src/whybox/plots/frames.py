"""The frames that explainers return: effects, attributions and concept values."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from whybox.errors import WhyboxError
from whybox.outputs import OUTPUTS
from whybox.outputs.numbers import percent
from whybox.plots.style import INK, LOWERS, MUTED, RAISES, figure, label, name_rows, quiet
from whybox.results.sentences import labelled

MOST_CLASSES = 6
MOST_ROWS = 40


def effect_names(effects: pd.DataFrame) -> pd.Series:
    """A binary concept goes by its name, and a category by its name and value."""
    plain = effects.groupby("concept", sort=False)["value"].transform(
        lambda each: each.astype(str).eq("1").all()
    )
    names = effects["concept"].map(lambda name: labelled(str(name), effects.attrs.get("descriptions", {})))
    return names.where(plain.astype(bool), names + " = " + effects["value"].astype(str))


def subjects(effects: pd.DataFrame, most: int) -> dict[Any, str]:
    """The classes or labels that are moved most, or the quantity, in words. Of two classes, the second."""
    kind, names = OUTPUTS[effects.attrs.get("answers_with", "classes")], effects["class"].unique().tolist()
    sizes = effects["effect"].abs().mask(is_unbounded(effects), 0).groupby(effects["class"]).max()
    shown = names[1:] if kind.exclusive and len(names) == 2 else sizes.nlargest(most).index
    return {name: f"{kind.noun} {label(name, 18)}".strip() for name in names if name in shown}


def is_unbounded(effects: pd.DataFrame) -> pd.Series:
    """A concept that the data cannot support has an interval over the whole scale."""
    return ~((effects["lower"] > -1) | (effects["upper"] < 1)) & (effects["lower"] == -effects["upper"])


def plot_effects(effects: pd.DataFrame) -> Figure:
    effects = effects.assign(
        name=effect_names(effects), size=effects["effect"].abs().mask(is_unbounded(effects), 0)
    )
    classes = subjects(effects, MOST_CLASSES)
    names = list(effects.groupby("name", sort=False)["size"].max().nlargest(MOST_ROWS).index)
    where = " and the ".join(effects["measured_on"].unique())
    title = f"Mean effect of each concept, with its interval, on the {where}"
    made = figure(2.4 + max(4.6, 1.9 * len(classes)), 1.7 + 0.4 * len(names), title)
    panels = made.subplots(
        1, len(classes), sharex=True, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.1}
    )[0]
    for axes, name in zip(panels, classes, strict=True):
        _intervals(quiet(axes), effects[(effects["class"] == name) & effects["name"].isin(names)], names)
        axes.set_xlabel(f"effect on {classes[name]}", fontsize=9)
    name_rows(panels[0], names)
    if effects["kind"].nunique() > 1:
        keys = [Line2D([], [], marker="o", color=INK), Line2D([], [], marker="D", color=INK, mfc="white")]
        words = ["total", "direct: the other concepts held"]
        made.legend(keys, words, loc="outside lower right", ncols=2, frameon=False, fontsize=9)
    return made


def _intervals(axes: Axes, effects: pd.DataFrame, names: list[str]) -> None:
    axes.locator_params(axis="x", nbins=4)
    axes.axvline(0, color=MUTED, linewidth=1)
    spread = 0.17 if effects["kind"].nunique() > 1 else 0
    for row, unbounded in zip(effects.to_dict("records"), is_unbounded(effects), strict=True):
        direct, at = row["kind"] == "direct", names.index(row["name"])
        if unbounded:
            axes.text(0, at, "" if direct else " no reliable estimate", fontsize=8, va="center", color=MUTED)
            continue
        colour, y = RAISES if row["effect"] > 0 else LOWERS, at + (spread if direct else -spread)
        axes.plot([row["lower"], row["upper"]], [y, y], color=colour, linewidth=1.6)
        axes.plot(
            row["effect"], y, "D" if direct else "o", color=colour, mfc="white" if direct else colour, ms=5
        )


def plot_attributions(attributions: pd.DataFrame) -> Figure:
    means = attributions.mean().nlargest(MOST_ROWS)
    title = "How far each concept can move the score"
    made = figure(7, 1.5 + 0.33 * len(means), title)
    axes = quiet(made.subplots())
    axes.barh(range(len(means)), means, color=LOWERS, height=0.6)
    if len(attributions) > 1:
        low, high = attributions[means.index].quantile([0.1, 0.9]).to_numpy()
        axes.hlines(range(len(means)), low, high, color=INK, linewidth=1)
    name_rows(axes, list(means.index))
    spread = ": the mean, and the middle 80% of rows" if len(attributions) > 1 else ""
    axes.set_xlabel(f"attribution{spread}. They do not add up to the score.", fontsize=9)
    return made


def plot_concepts(concepts: pd.DataFrame) -> Figure:
    shares: dict[str, float] = {}
    for name in concepts.columns:
        counts = concepts[name].value_counts(normalize=True).sort_index()
        if len(counts) > 20:
            raise WhyboxError(
                f"Expected concept values, as transform gives them; {name!r} has {len(counts)}."
            )
        binary = set(counts.index) <= {0, 1}
        shares |= (
            {name: dict(counts).get(1, 0.0)} if binary else {f"{name} = {v}": s for v, s in counts.items()}
        )
    made = figure(7, 1.3 + 0.3 * len(shares), f"Share of the {len(concepts):,} inputs that have each concept")
    axes = quiet(made.subplots())
    bars = axes.barh(np.arange(len(shares)), list(shares.values()), color=LOWERS, height=0.6)
    axes.bar_label(bars, fmt=percent, fontsize=9, padding=3)
    axes.set(xlim=(0, 1.08), xticks=np.linspace(0, 1, 5), xticklabels=["0", "25%", "50%", "75%", "100%"])
    name_rows(axes, list(shares))
    return made
