"""Plot real images with a concept flipped, and sweeps of the variants."""

import numpy as np
from matplotlib.figure import Figure

from whybox.core.views import Picture
from whybox.errors import WhyboxError
from whybox.plots.charts import MOST_ROWS, Cell, gallery
from whybox.results import Flips, Variants
from whybox.results.naming import in_turn
from whybox.results.sentences import labelled


def plot_flips(flips: Flips, rows: int = 8, reconstructions: bool = False) -> Figure:
    if flips.concepts.empty or not flips.images.size:
        raise WhyboxError("There is no concept, or no picture of one, to plot. Read wb.report.")
    shown = range(min(flips.concepts.shape[1], MOST_ROWS // 2))
    on = "reconstructions" if reconstructions else "real images"
    title = f"Flips of {on}, and the {flips.measured_on}'s answers"
    return gallery(title, [strip for k in shown for strip in _strips(flips, k, rows, reconstructions)])


def _strips(flips: Flips, k: int, count: int, reconstructions: bool) -> list[tuple[str, list[Cell]]]:
    """Of the images for which the flip is claimed to matter, the first of each class, whatever the answer."""
    images, edits, before, after = flips.images, flips.edits[:, k], flips.before, flips.after[:, k]
    output, has, claimed = flips.output, flips.concepts.iloc[:, k].to_numpy(), flips.claims[:, k] >= 0
    counts = np.full(len(has), True) if flips.discounted is None else flips.discounted[:, k] == ""
    if reconstructions:
        images, edits, counts = flips.decoded, flips.decoded_edits[:, k], np.full(len(has), True)
        before, after = flips.decoded_before, flips.decoded_after[:, k]
    groups = has * len(output.groups) + output.group(flips.before)
    rows = in_turn(np.flatnonzero(claimed | ~claimed.any()), groups, count)
    marked, states = counts & output.differ(before, after), np.where(has, "on → off", "off → on")
    real = [Cell(Picture.of(images[at]), str(states[at]), output.caption(before[at])) for at in rows]
    changes = [Cell(Picture.of_change(edits[at] - images[at])) for at in rows]
    flipped = [Cell(Picture.of(edits[at]), "", output.caption(after[at]), marked[at]) for at in rows]
    name = labelled(flips.concepts.columns[k], flips.descriptions)
    return [(name, real), ("The change: orange is brighter, blue is darker", changes), ("Flipped", flipped)]


def plot_variants(variants: Variants, rows: int = 1) -> Figure:
    if not variants.names:
        raise WhyboxError("No concept was found, so there is no variant to plot. The audit says why.")
    strips, caption = [], variants.output.caption
    for name, examples, answers in zip(variants.names, variants.images, variants.probabilities, strict=True):
        for steps in map(zip, examples[:rows], answers):
            cells = [Cell(Picture.of(image), "", caption(scores)) for image, scores in steps]
            strips.append((labelled(name, variants.descriptions), cells))
    return gallery(f"Each variant from low to high, with the {variants.measured_on}'s answers", strips)
