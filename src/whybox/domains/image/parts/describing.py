"""Describe a part by what most of its pixels have in common: "yellow part at the top, 4% of the picture"."""

import numpy as np
import pandas as pd
from PIL import Image

from whybox.domains.image.format import standard_range
from whybox.domains.image.photos import Photos

MOSTLY = 0.6  # the share of a part's pixels that a colour or a place must hold for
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


def describe(photos: Photos, masks: np.ndarray, noun: str) -> str:
    """`masks` are the part's places on the maps of these photographs, which all have it."""
    # After an unknown standardisation each channel has a scale of its own, so hues cannot be told.
    low, high = photos.own.low, photos.own.high
    colour = _colour(photos, masks) if len(low) == 1 or standard_range(low, high) is not None else ""
    words = " ".join(filter(None, [colour, noun, _place(masks)]))
    return f"{words}, {max(float(np.median(masks.mean(axis=(1, 2)))), 0.01):.0%} of the picture"


def _colour(photos: Photos, masks: np.ndarray) -> str:
    pixels = np.concatenate([photos.picture(at, mask.shape)[mask] for at, mask in enumerate(masks)])
    colours = (255 * np.broadcast_to(pixels, (len(pixels), 3))).astype(np.uint8)
    hue, saturation, value = np.asarray(Image.fromarray(colours[None]).convert("HSV"))[0].T / 255
    sector = np.digitize(360 * hue, list(HUES))
    hues = np.array(list(HUES.values()))
    # The first name that fits a pixel is its own.
    fits = {
        "black": value < 0.2,
        "white": (saturation < 0.2) & (value > 0.72),
        "grey": saturation < 0.15,
        "brown": (hues == "orange")[sector] & (value < 0.6),
        "beige": np.isin(hues, ["orange", "yellow"])[sector] & (saturation < 0.4),
        "pink": (hues == "red")[sector] & (saturation < 0.5) & (value > 0.6),
    }
    named = np.select(list(fits.values()), range(len(fits)), len(fits) + sector)
    shares = pd.Series(np.bincount(named, minlength=len(fits) + len(hues)) / len(named), [*fits, *hues])
    top = shares.groupby(level=0).sum().nlargest(2)
    return _usual(top.to_dict()) or _usual({" and ".join(top.index): top.sum()})


def _place(masks: np.ndarray) -> str:
    """Each place is about a third of the picture."""
    often = masks.sum(axis=0) / masks.sum()
    down, across = (np.indices(often.shape) + 0.5) / len(often)
    outward = 2 * np.maximum(np.abs(down - 0.5), np.abs(across - 0.5))
    depths = {
        "at the top": down,
        "at the bottom": 1 - down,
        "on the left": across,
        "on the right": 1 - across,
        "in the middle": outward**2,
        "at the edge": 1 - outward**2,
    }
    return _usual({name: often[depth < 1 / 3].sum() for name, depth in depths.items()})


def _usual(shares: dict[str, float]) -> str:
    name = max(shares, key=shares.__getitem__)
    return name if shares[name] > MOSTLY else ""
