"""Real images with a concept flipped, and sweeps of the variants."""

from itertools import chain, zip_longest
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from whybox.errors import WhyboxError, check_count
from whybox.plots.pictures import DIFFERENCE_KEY, answer, difference, name_row, rgb, show
from whybox.plots.style import INK, figure, label, wrapped
from whybox.results import Flips, Variants

MOST_CONCEPTS = 24


def examples(flips: Flips, concept: int, count: int) -> list[int]:
    """The first images of each class in turn, among those for which the flip is claimed to matter.

    They are chosen without a look at the model's answer on the edit, so a gallery shows failures too.
    """
    claimed = np.flatnonzero(flips.claims[:, concept] >= 0)
    rows = claimed if len(claimed) else np.arange(len(flips.images))
    groups = 2 * flips.output.group(flips.before[rows]) + flips.concepts.iloc[rows, concept].to_numpy()
    found, sizes = np.unique(groups, return_counts=True)
    common = found[sizes >= 0.1 * sizes.max()]
    turns = chain.from_iterable(zip_longest(*(rows[groups == each] for each in common)))
    chosen = [int(row) for row in turns if row is not None][:count]
    return sorted(
        chosen, key=lambda row: (flips.concepts.iloc[row, concept], flips.output.group(flips.before[row]))
    )


def plot_flips(flips: Flips, rows: int = 8, reconstructions: bool = False) -> Figure:
    names = list(flips.concepts.columns[:MOST_CONCEPTS])
    if not names:
        raise WhyboxError("No concept was found, so there is no flip to plot. The audit says why.")
    if not flips.images.size:
        raise WhyboxError("These inputs have no pictures. Plot their effects, or read wb.report.")
    count = min(check_count("rows", rows, 1, 50), len(flips.images))
    on = "reconstructions" if reconstructions else "real images"
    title = f"Flips of {on}, and the {flips.measured_on}'s answers ({DIFFERENCE_KEY})"
    made = figure(max(1.3 + 0.95 * count, 5), 0.5 + 3.6 * len(names), title)
    for concept, panel in enumerate(made.subfigures(len(names), squeeze=False)[:, 0]):
        panel.suptitle(label(names[concept]), x=0.01, ha="left", weight="bold", fontsize=11, color=INK)
        grid = panel.subplots(3, count, squeeze=False)
        chosen = examples(flips, concept, count)
        for column, row in enumerate(chosen):
            image, edit = (
                (flips.decoded, flips.decoded_edits) if reconstructions else (flips.images, flips.edits)
            )
            before = (flips.decoded_before if reconstructions else flips.before)[row]
            after = (flips.decoded_after if reconstructions else flips.after)[row, concept]
            state = "on → off" if flips.concepts.iloc[row, concept] else "off → on"
            grid[0, column].set_title(state, fontsize=9, color=INK)
            show(grid[0, column], rgb(image[row]), answer(flips.output, before))
            show(grid[1, column], difference(edit[row, concept] - image[row]))
            changed = bool(flips.output.group(after) != flips.output.group(before))
            changed &= reconstructions or flips.discounted is None or not flips.discounted[row, concept]
            show(grid[2, column], rgb(edit[row, concept]), answer(flips.output, after), changed)
        for axes in grid[:, len(chosen) :].flat:
            axes.set_visible(False)
        first = "reconstruction" if reconstructions else "image"
        for axes, name in zip(grid[:, 0], (first, "difference", "flipped"), strict=True):
            name_row(axes, name)
    return made


def plot_variants(variants: Variants, rows: int = 1) -> Figure:
    count, shown, steps = variants.probabilities.shape[:3]
    if not count:
        raise WhyboxError("No concept was found, so there is no variant to plot. The audit says why.")
    shown = min(check_count("rows", rows, 1, 50), shown)
    title = f"Each variant from low to high, with the {variants.measured_on}'s answers"
    made = figure(1.6 + 0.9 * steps, 0.5 + 1.05 * count * shown, title)
    grid: Any = made.subplots(count * shown, steps, squeeze=False).reshape(count, shown, steps)
    for variant, example, step in np.ndindex(grid.shape):
        caption = answer(variants.output, variants.probabilities[variant, example, step])
        show(grid[variant, example, step], rgb(variants.images[variant, example, step]), caption)
    for variant, name in enumerate(variants.names):
        name_row(grid[variant, 0, 0], wrapped(name, 16))
    return made
