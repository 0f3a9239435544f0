"""What the benchmarks of photographs share: their folders, one fit, and its gallery."""

import argparse
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation

import whybox as wb
from benchmarks.photos.encoding import KeptEncoder
from whybox.domains.image.parts.proposing import find_parts

FITTED = 600  # photographs that a fit is given, except where its cost is measured
SHOWN = 8
LATEST = {}  # the parts that were found last


class Folders(NamedTuple):
    data: Path
    cache: Path


def arguments(description):
    """The folders, and the seeds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets' folders")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(__file__).parents[1] / "cache/photos",
        help="for the black boxes, the encoder's features (3 GB) and the galleries",
    )
    parser.add_argument("--seeds", type=int, default=3, help="for photos.removals and photos.cases")
    asked = parser.parse_args()
    return Folders(asked.data, asked.cache), range(asked.seeds)


def folders(description):
    return arguments(description)[0]


def shared_parts(photos, encoder, rng):
    """Parts owe nothing to the model, so fits in a row with the same photographs and seed find them once."""
    key = (*map(photos.key, range(len(photos))), str(rng.bit_generator.state))
    if key not in LATEST:
        LATEST.clear()
        LATEST[key] = find_parts(photos, encoder, rng)
    return LATEST[key]


def fit(model, images, seed, cache):
    """A fit with default settings."""
    encoder = KeptEncoder(cache)
    finder = wb.ConceptDiscovery(model, recipe="photos", encoder=encoder, random_state=seed, verbose=False)
    with patch("whybox.domains.image.parts.proposing.find_parts", shared_parts):
        finder.fit(images)
    return finder, {"concepts": len(finder.concept_names_), "queries": finder.record_.queries}


def findings(finder, images):
    return sorted({f"{each.severity}: {each.code}" for each in wb.audit(finder, images).findings})


def draw_gallery(finder, images, cache, *key):
    """Two numbered concepts to a line. As in a report, the examples are the larger half of the first."""
    side, places = images.shape[1], finder.locate(images)
    width, height = SHOWN * side + 40, side + 6
    sheet = Image.new("RGB", (2 * width, max(-(-len(places) // 2), 1) * height), "white")
    for at, masks in enumerate(places.values()):
        left, top = at % 2 * width, at // 2 * height
        ImageDraw.Draw(sheet).text((left + 10, top + side // 2), str(at), "black", font_size=20)
        rows = np.flatnonzero(masks.any((1, 2)))[: 2 * SHOWN]
        for column, row in enumerate(np.sort(rows[np.argsort(-masks[rows].sum((1, 2)))[:SHOWN]])):
            shown = np.where(masks[row, ..., None], images[row], images[row] * 0.45).astype(np.uint8)
            shown[binary_dilation(masks[row]) & ~masks[row]] = (0, 255, 255)
            sheet.paste(Image.fromarray(shown), (left + 40 + column * side, top))
    (cache / "galleries").mkdir(exist_ok=True)
    sheet.save(cache / "galleries" / f"{'-'.join(map(str, key))}.png")
