"""Explanations and what-ifs of single inputs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from whybox.domains.image.images import as_images
from whybox.errors import WhyboxError, check_count
from whybox.plots.pictures import answer, rgb, show
from whybox.plots.style import INK, LOWERS, MUTED, RAISES, figure, label, name_rows, quiet, wrapped
from whybox.results import Alternative, Explanation, WhatIf
from whybox.results.sentences import averaged

MOST_WHAT_IFS = 12
MOST_EDITS = 8


def plot_explanations(result: Explanation | Sequence[Explanation], rows: int = 4) -> Figure:
    cases = [result] if isinstance(result, Explanation) else result[: check_count("rows", rows, 1, 50)]
    if not cases:
        raise WhyboxError("Expected at least one explanation to plot, got none.")
    batch = cases[0].batch
    if batch.images is None:
        width, height = 8.0, 1.7 + 0.27 * min(len(cases[0].what_ifs), MOST_WHAT_IFS)
    else:
        width, height = max(6.0, 1.45 * (1 + min(batch.concepts.shape[1], MOST_EDITS))), 2.4
    made = figure(width, height * len(cases))
    for case, panel in zip(cases, made.subfigures(len(cases), squeeze=False)[:, 0], strict=True):
        panel.suptitle(wrapped(case.sentence, int(width * 12.5)), x=0.01, ha="left", fontsize=10, color=INK)
        if batch.images is None:
            _what_if_dots(panel.subplots(), case)
        else:
            _edits(panel, case)
    return made


def _edits(panel: SubFigure, case: Explanation) -> None:
    batch, row = case.batch, case.position
    assert batch.images is not None and batch.edited_images is not None
    what_ifs, reasons = case.what_ifs, case.reasons
    if len(what_ifs) > MOST_EDITS:  # what the input has comes first, and then what moves its answer
        what_ifs = sorted(what_ifs, key=lambda each: (each.set_to, each.after[case.focus]))[:MOST_EDITS]
    cells = panel.subplots(1, 1 + len(what_ifs), squeeze=False)[0]
    cells[0].set_title("the image", fontsize=9, color=INK)
    show(cells[0], rgb(batch.images[row]), answer(batch.output, batch.before[row]))
    for axes, each in zip(cells[1:], what_ifs, strict=True):
        edit = batch.edited_images[row, list(batch.concepts.columns).index(each.concept)]
        axes.set_title(wrapped(f"{'with' if each.set_to else 'without'} {each.concept}", 20), fontsize=9)
        show(
            axes,
            rgb(edit),
            answer(batch.output, each.after),
            each in reasons,
        )


def _what_if_dots(axes: Axes, case: Explanation) -> None:
    batch, focus = case.batch, case.focus
    before = batch.before[case.position, focus]
    shown = sorted(case.what_ifs, key=lambda each: -abs(each.after[focus] - before))[:MOST_WHAT_IFS]
    for at, each in enumerate(shown):
        colour = RAISES if each.after[focus] > before else LOWERS
        axes.plot([each.lower[focus], each.upper[focus]], [at, at], color=colour, linewidth=5, alpha=0.3)
        axes.plot(
            each.after[focus], at, "o", color=colour, markerfacecolor=colour if not each.missed else "white"
        )
    axes.axvline(before, color=INK, linewidth=1.2, label=f"as it is: {batch.output.number(before)}")
    if batch.threshold is not None:
        axes.axvline(
            batch.threshold,
            color=MUTED,
            linestyle=":",
            label=f"threshold: {batch.output.number(batch.threshold)}",
        )
    missed = [" (edit missed)" if each.missed else " (on average)" * bool(averaged(each)) for each in shown]
    name_rows(
        quiet(axes),
        [f"{_setting(each)}{miss}" for each, miss in zip(shown, missed, strict=True)],
    )
    axes.set_xlabel(f"{label(batch.output.subject(focus), 60)}, on the {batch.measured_on}", fontsize=9)
    axes.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _setting(each: Alternative) -> str:
    name = label(each.concept, 20)
    if {each.value, each.set_to} == {0, 1}:
        return f"{'with' if each.set_to else 'without'} {name}"
    return f"{name}: {each.value} → {each.set_to}"


def plot_what_if(result: WhatIf, rows: int = 8) -> Figure:
    if not len(result):
        raise WhyboxError("Expected at least one row to plot, got none.")
    asked = ", ".join(f"{name} = {value}" for name, value in result.changes.items())
    title = f"What if {asked}? Measured on the {result.measured_on}"
    if getattr(result.inputs, "ndim", 0) < 3:
        return _before_and_after(result, title)
    pixels = as_images(result.inputs)[np.arange(min(check_count("rows", rows, 1, 50), len(result)))].pixels
    made = figure(max(1.25 * len(pixels), 5), 2.2, title)
    for row, axes in enumerate(made.subplots(1, len(pixels), squeeze=False)[0]):
        before, after = (
            result.before[row],
            result.after[row] if result.on_inputs is None else result.on_inputs[row],
        )
        caption = f"was {answer(result.output, before)}\nnow {answer(result.output, after)}"
        show(axes, rgb(pixels[row]), caption, bool(result.output.differ(before, after)))
    return made


def _before_and_after(result: WhatIf, title: str) -> Figure:
    moved = np.abs(result.after - result.before).mean(0)
    focus = int(result.output.shown[moved[result.output.shown].argmax()])
    kept = np.unique(np.linspace(0, len(result) - 1, 1000).astype(int))
    before, after, achieved = result.before[kept, focus], result.after[kept, focus], result.achieved[kept]
    made = figure(5.6, 5.2, title)
    axes = quiet(made.subplots(), "both")
    axes.axline((before.mean(), before.mean()), slope=1, color=MUTED, linewidth=1, label="no change")
    axes.vlines(before, result.lower[kept, focus], result.upper[kept, focus], color=LOWERS, alpha=0.2)
    axes.plot(
        before[achieved], after[achieved], "o", color=LOWERS, markersize=3.5, label="a row, with its interval"
    )
    if not achieved.all():
        axes.plot(before[~achieved], after[~achieved], "x", color=RAISES, label="the edit missed the concept")
    name = label(result.output.subject(focus), 50)
    axes.set(xlabel=f"{name} before", ylabel=f"{name} after")
    axes.legend(fontsize=9, frameon=False)
    return made
