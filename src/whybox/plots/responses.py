"""Each concept's response over its levels, beside how many inputs have each level."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whybox.plots.charts import MARKS, MOST_ROWS
from whybox.plots.style import FAINT, INK, MUTED, figure, label
from whybox.results.naming import concept_label


def plot_responses(title: str, effects: pd.DataFrame, classes: Mapping[str, pd.DataFrame]) -> Figure:
    """A column for each of `classes`, whose lines have a `series` and no figures where none is reliable."""
    counts, references = effects.attrs["counts"], effects.attrs["references"]
    every = pd.concat(classes.values(), ignore_index=True)
    names = every["effect"].abs().groupby(every["concept"]).max().sort_values(ascending=False).index
    doubtful = {(e.concept, e.value) for e in every[every["effect"].isna()].itertuples()}
    names = names[: max(np.cumsum([len(counts[e]) for e in names]).searchsorted(2 * MOST_ROWS, "right"), 1)]
    # The line of None is a concept's heading.
    lines = [(name, value) for name in names for value in (None, *counts[name])]
    headings, places = np.array([value is None for _, value in lines]), np.arange(len(lines))
    made = figure(8 + 2 * len(classes), 1.3 + 0.21 * len(lines), title)
    *panels, bars = made.subplots(1, len(classes) + 1, sharey=True, width_ratios=[3] * len(classes) + [1])
    for axes, (subject, own) in zip(panels, classes.items(), strict=True):
        for (series, rows), (colour, mark) in zip(own.groupby("series", sort=False), cycle(MARKS)):
            known = {(name, references[name]): (0, 0, 0) for name in names}
            known |= {(e.concept, e.value): (e.effect, e.lower, e.upper) for e in rows.itertuples()}
            effect, *ends = np.array([known.get(line, [np.nan] * 3) for line in lines], float).T
            axes.plot(effect, places, marker=mark, color=colour, markersize=4.5, linewidth=0.6, label=series)
            axes.hlines(places, *ends, color=colour, linewidth=2)
        axes.axvline(0, color=MUTED, linewidth=1, zorder=0)
        axes.set_xlabel(label(f"effect on {subject}", 60), fontsize=9)
    if len(keys := panels[0].get_legend_handles_labels()[0]) > 1:
        made.legend(handles=keys, loc="outside lower center", ncols=len(keys), fontsize=8, frameon=False)
    held = [counts[name][value] for name, value in lines if value is not None]
    drawn = bars.barh(places[~headings], held, 0.7, color=FAINT)
    bars.bar_label(drawn, [f"{each:,}" for each in held], padding=2, fontsize=8, color=INK)
    bars.set(xticks=[], xlim=(0, 1.5 * max(held)), ylim=(len(lines) - 0.5, -0.5))
    bars.set_xlabel("inputs at this level", fontsize=9)
    texts = [concept_label(effects, n) if v is None else _written(v, counts[n]) for n, v in lines]
    notes = [" (no reliable estimate)" * (line in doubtful) for line in lines]
    panels[0].set_yticks(places, [label(text, 70) + note for text, note in zip(texts, notes, strict=True)])
    for text in np.array(panels[0].get_yticklabels())[headings]:
        text.set_weight("bold")
    for axes in (*panels, bars):
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(length=0, labelsize=9, labelcolor=INK)
        for at in places[headings][1:]:
            axes.axhline(at - 0.5, color=FAINT, linewidth=0.6)
    return made


def _written(value: object, values: Mapping[object, int]) -> object:
    return ("no", "yes")[bool(value)] if list(values) == [0, 1] else value
