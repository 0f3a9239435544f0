"""A plain description of a part, from its colour, size and place: "small yellow part, centre"."""

import numpy as np
import torch
from matplotlib.colors import rgb_to_hsv

from whybox.concepts.switches.naming import place

HUES = {
    15: "red",
    40: "orange",
    68: "yellow",
    170: "green",
    255: "blue",
    295: "purple",
    345: "pink",
    361: "red",
}
SIZES = {0.06: "small ", 0.25: "", 2: "large "}


def describe(colours: np.ndarray, masks: np.ndarray, noun: str) -> str:
    """`colours` are pixels × channels of the part, and `masks` its places in the photographs that have it."""
    size = next(word for limit, word in SIZES.items() if np.median(masks.mean(axis=(1, 2))) < limit)
    colour = _colour(colours)
    where = _where(masks.mean(axis=0), masks.mean())
    words = f"{size}{colour} {noun}" if colour else f"{size}{noun} of any colour"
    return words if noun == "background" else f"{words}, {where}"


def _colour(colours: np.ndarray) -> str:
    """The one or two names that fit most of these pixels, if there are such."""
    hue, saturation, value = rgb_to_hsv(np.broadcast_to(colours, (len(colours), 3))).T
    names = np.array(list(HUES.values()), dtype=object)[np.digitize(360 * hue, list(HUES))]
    names[(names == "red") & (saturation < 0.5) & (value > 0.6)] = "pink"
    names[np.isin(names, ["orange", "yellow"]) & (saturation < 0.4)] = "beige"
    names[np.isin(names, ["orange", "beige"]) & (value < 0.6)] = "brown"
    names[saturation < 0.15] = "grey"
    names[(saturation < 0.2) & (value > 0.72)] = "white"
    names[value < 0.2] = "black"
    words, counts = np.unique(names.astype(str), return_counts=True)
    order, shares = np.argsort(-counts), np.sort(counts)[::-1] / counts.sum()
    if shares[0] > 0.6 or (shares[0] > 0.4 and shares[1] < 0.18):
        return str(words[order[0]])
    return " and ".join(words[order[:2]]) if shares[:2].sum() > 0.5 else ""


def _where(often: np.ndarray, area: float) -> str:
    """`often` is how often the part is at each pixel."""
    core = often * (often >= 0.6 * often.max())
    rim = (
        1 - often[len(often) // 8 : -len(often) // 8, len(often) // 8 : -len(often) // 8].sum() / often.sum()
    )
    if rim > 0.8 and all(
        edge.mean() > 0.5 * often.max() for edge in (often[0], often[-1], often[:, 0], often[:, -1])
    ):
        return "around the edge"
    if (often**2).sum() / often.sum() < 1.25 * area + 0.03:
        return "anywhere"
    return {"whole image": "anywhere", "ring": "around the centre"}.get(
        name := place(torch.tensor(core).float()), name
    )
