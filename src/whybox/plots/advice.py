"""Principal reasons and recourse."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whybox.errors import WhyboxError, check_count
from whybox.outputs.numbers import amount, percent
from whybox.plots.style import GOOD, INK, MUTED, RAISES, figure, label, name_rows, quiet, wrapped
from whybox.results import Recourse


def plot_reasons(result: pd.DataFrame, rows: int = 4) -> Figure:
    """A panel for each of the first decisions, on one scale."""
    number = (result["rank"] <= 1).cumsum()
    cases = [each for _, each in result[number <= check_count("rows", rows, 1, 50)].groupby(number)]
    heights = [0.6 + 0.28 * len(each) for each in cases]
    title = f"Principal reasons, measured on the {result['measured_on'].iloc[0]}"
    made = figure(8, 0.9 + sum(heights), title)
    panels = made.subplots(len(cases), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for case, axes in zip(cases, panels, strict=True):
        bars = quiet(axes).barh(range(len(case)), case["effect"], height=0.6, color=RAISES)
        axes.bar_label(bars, [amount(float(f"{each:.2g}")) for each in case["effect"]], padding=3, fontsize=8)
        name_rows(axes, list(case["reason"]))
        share = case["unexplained"].iloc[0]
        remark = f": {percent(share)} of the decision's margin is unexplained" if share else ""
        axes.set_title(f"Row {label(case['row'].iloc[0])}{remark}", loc="left", fontsize=9, color=INK)
    panels[-1].set_xlabel("how far the score moves when this alone changes", fontsize=9)
    panels[-1].set_xlim(0, 1.1 * max(each["effect"].max() for each in cases) or 1)
    return made


def plot_recourse(result: Recourse, rows: int = 8) -> Figure:
    """For the first rows that need it, the advice in words, beside the score before and after."""
    shown, output = np.flatnonzero(result.needed)[: check_count("rows", rows, 1, 50)], result.output
    if not len(shown):
        raise WhyboxError(f"Expected a row that needs recourse, but every answer is {result.to} already.")
    focus = int(output.focus(result.before[shown].mean(axis=0), result.after[shown].mean(axis=0)))
    texts = [wrapped(f"{result.index[row]}: {result.sentences[row]}", 70) for row in shown]
    height = 1.3 + len(shown) * (0.2 + 0.16 * max(each.count("\n") + 1 for each in texts))
    made = figure(9.5, height, f"What would make the answer {result.to}? Confirmed by the black box")
    axes, places, found = quiet(made.subplots()), np.arange(len(shown)), result.found[shown]
    before, after = result.before[shown, focus], result.after[shown, focus]
    axes.hlines(places, before, after, color=MUTED, linewidth=1)
    axes.plot(before, places, "o", color=RAISES, label="as it is")
    axes.plot(after[found], places[found], "D", color=GOOD, label="with the advice")
    axes.set_yticks(places, texts, multialignment="left", fontsize=8)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.set_xlabel(label(output.subject(focus), 60), fontsize=9)
    made.legend(fontsize=8, frameon=False, loc="outside lower right", ncols=2)
    return made
