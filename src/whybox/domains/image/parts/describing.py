"""A plain description of a part, from its size, colour and place: "small yellow part, centre"."""

import numpy as np
import torch
from PIL import Image

from whybox.domains.image.format import standard_range
from whybox.domains.image.parts.filters import stretched
from whybox.domains.image.photos import Photos
from whybox.domains.image.switches.naming import place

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
SIZES = {0.06: "small", 0.25: "", 2: "large"}
LOOKED_AT = 24  # photographs, for the colour


def describe(photos: Photos, masks: np.ndarray, noun: str) -> str:
    """`masks` are the part's places on the maps of these photographs, which all have it."""
    size = next(word for limit, word in SIZES.items() if np.median(masks.mean(axis=(1, 2))) < limit)
    pixels = [stretched(photos.picture(at), each.shape)[each] for at, each in enumerate(masks[:LOOKED_AT])]
    spread = np.concatenate([each[np.linspace(0, len(each) - 1, 100).astype(int)] for each in pixels])
    # After an unknown standardisation each channel has a scale of its own, so hues cannot be told.
    low, high = photos.own.low, photos.own.high
    known = len(low) == 1 or standard_range(low, high) is not None
    colour = _colour(spread) if known else ""
    if is_border(masks):
        return f"{colour} border".strip()
    varied = known and not colour and noun != "mark"
    words = [size * (noun != "background"), colour, noun, "of any colour" * varied]
    what = " ".join(filter(None, words))
    where = _where(masks.mean(axis=0))
    return what if noun != "mark" and where == "anywhere" else f"{what}, {where}"


def is_border(masks: np.ndarray) -> bool:
    """Whether a part usually runs along the whole edge of the picture, and keeps to it."""
    inner = masks[:, (inset := masks.shape[1] // 8) : -inset, inset:-inset]
    return bool(np.median(edges(masks).mean(axis=1)) > 0.8 and inner.sum() < 0.1 * masks.sum())


def edges(masks: np.ndarray) -> np.ndarray:
    """The outermost pixels of each mask."""
    return np.concatenate([masks[:, 0], masks[:, -1], masks[..., 0], masks[..., -1]], axis=1)


def _colour(pixels: np.ndarray) -> str:
    """The one or two names that fit most of these pixels, if there are such."""
    colours = (255 * np.broadcast_to(pixels, (len(pixels), 3))).astype(np.uint8)
    hue, saturation, value = np.asarray(Image.fromarray(colours[None]).convert("HSV"))[0].T / 255
    names = np.array(list(HUES.values()))[np.digitize(360 * hue, list(HUES))]
    names[(names == "red") & (saturation < 0.5) & (value > 0.6)] = "pink"
    names[np.isin(names, ["orange", "yellow"]) & (saturation < 0.4)] = "beige"
    names[np.isin(names, ["orange", "beige"]) & (value < 0.6)] = "brown"
    names[saturation < 0.15] = "grey"
    names[(saturation < 0.2) & (value > 0.72)] = "white"
    names[value < 0.2] = "black"
    words, counts = np.unique(names, return_counts=True)
    order, shares = np.argsort(-counts), np.sort(counts)[::-1] / counts.sum()
    if shares[0] > 0.6 or (shares[0] > 0.4 and shares[1] < 0.18):
        return str(words[order[0]])
    return " and ".join(words[order[:2]]) if shares[:2].sum() > 0.55 else ""


def _where(often: np.ndarray) -> str:
    """`often` is how often the part is at each pixel."""
    if (often**2).sum() / often.sum() < 1.15 * often.mean() + 0.03:
        return "anywhere"
    name = place(torch.tensor(often * (often >= 0.6 * often.max())).float())
    return {"whole image": "anywhere", "ring": "around the centre"}.get(name, name)
