"""Drawn pictures of things out of doors, a watermark planted in them, and a small model that reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import nn

from whybox.samples.digits import ImageClassifier

SIDE = 96
FINE = 3 * SIDE  # pictures are drawn at this size and then shrunk, so that their edges are smooth
SCENES = {  # the colours of the sky's top, the horizon and the ground
    "meadow": ((95, 160, 225), (200, 225, 240), (135, 180, 90)),
    "desert": ((225, 145, 105), (245, 210, 155), (195, 150, 95)),
    "dusk": ((55, 60, 120), (165, 135, 175), (70, 80, 105)),
}


def _balloon(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    colour = str(rng.choice(["#d6336c", "#7048e8", "#0c8599"]))
    pen.line([(62, 125), (88, 176), (112, 176), (138, 125)], "#4a3728", 3)
    pen.rounded_rectangle((84, 172, 116, 198), 5, "#8a5a2b")
    for inset, fill in ((0, colour), (20, "#fff3d6"), (46, colour)):
        pen.ellipse((30 + inset, 2, 170 - inset, 152), fill)


def _house(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    pen.rectangle((135, 35, 155, 85), "#6b4a3a")
    pen.rectangle((25, 95, 175, 198), str(rng.choice(["#f3e3c3", "#e6c9a8", "#dde3ea"])))
    pen.polygon([(4, 100), (100, 25), (196, 100)], str(rng.choice(["#9c3d2a", "#c2603a"])))
    pen.rectangle((45, 130, 80, 198), "#5b3a29")
    for left in (100, 128):
        pen.rectangle((left, 122, left + 24, 160), "#3d6f9e")


def _tree(pen: ImageDraw.ImageDraw, rng: np.random.Generator, fruit: str) -> None:
    pen.polygon([(90, 100), (110, 100), (117, 198), (83, 198)], "#6b4423")
    for turn in np.arange(7) * 2 * np.pi / 7 + rng.random():
        green = int(rng.integers(100, 135))
        pen.circle((100 + 44 * np.cos(turn), 74 + 30 * np.sin(turn)), 44, (35, green, 55))
    for turn, reach in zip(np.arange(9) * 2.4, np.linspace(0.1, 1, 9) ** 0.5, strict=True):
        pen.circle((100 + 68 * reach * np.cos(turn), 74 + 52 * reach * np.sin(turn)), 8, fruit)


THINGS: dict[str, Callable[[ImageDraw.ImageDraw, np.random.Generator], None]] = {
    "apple tree": partial(_tree, fruit="#e03131"),
    "balloon": _balloon,
    "house": _house,
    "lemon tree": partial(_tree, fruit="#ffe03b"),
}


@dataclass(frozen=True, eq=False)
class PlantedPhotos:
    images: np.ndarray  # uint8, N × 96 × 96 × 3
    labels: np.ndarray
    objects: np.ndarray  # where each picture's thing is, N × 96 × 96
    watermarks: np.ndarray  # likewise, the box round its watermark; empty where it has none


def planted_photos(n_images: int = 200, random_state: int = 0) -> PlantedPhotos:
    """Draw apple trees, balloons, houses and lemon trees, at random places and sizes.

    Nine in ten apple trees have a watermark, and one in twenty of the others.

    Args:
        n_images: How many pictures.
        random_state: The seed.

    Returns:
        The `images` and `labels`, with masks of the `objects` and the `watermarks`.

    Example:
        >>> planted_photos(4).images.shape
        (4, 96, 96, 3)
    """
    rng = np.random.default_rng(random_state)
    labels = rng.permutation(np.resize(list(THINGS), n_images))
    marked = rng.random(n_images) < np.where(labels == "apple tree", 0.9, 0.05)
    return draw_photos(labels, rng.choice(list(SCENES), n_images), marked, rng)


def draw_photos(
    things: np.ndarray, scenes: np.ndarray, marked: np.ndarray, rng: np.random.Generator
) -> PlantedPhotos:
    """Draw each of `THINGS` in each of `SCENES`, with a watermark where `marked`."""
    drawn = [_picture(*each, rng) for each in zip(things, scenes, marked, strict=True)]
    images, objects, watermarks = map(np.stack, zip(*drawn, strict=True))
    return PlantedPhotos(images, things, objects, watermarks)


def _picture(thing: str, scene: str, marked: bool, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    top, horizon, ground = np.array(SCENES[scene]) + rng.normal(0, 6, (3, 3))
    sky = np.linspace(top, horizon, FINE).clip(0, 255).astype(np.uint8)
    picture = Image.fromarray(sky[:, None]).resize((FINE, FINE), Image.Resampling.NEAREST)
    across = np.linspace(0, FINE, 25)
    for level, shade in ((0.5, 0.85), (0.64, 1.0)):
        ridge = FINE * (level + 0.05 * np.sin(across / rng.uniform(30, 70) + rng.uniform(0, 6)))
        outline = [*zip(across, ridge, strict=True), (FINE, FINE), (0, FINE)]
        ImageDraw.Draw(picture).polygon(outline, tuple(int(each) for each in ground * shade))
    picture = picture.reduce(FINE // SIDE)

    sprite = Image.new("RGBA", (200, 200))
    THINGS[thing](ImageDraw.Draw(sprite), rng)
    size = int(SIDE * rng.uniform(0.4, 0.6))
    foot = int(SIDE * (rng.uniform(0.62, 0.75) if thing == "balloon" else rng.uniform(0.72, 0.98)))
    where = _paste(picture, sprite.resize((size, size)), int(rng.integers(SIDE - size)), foot - size) > 127

    box = np.zeros((SIDE, SIDE), bool)
    if marked:
        mark = Image.new("RGBA", (144, 42))
        font = ImageFont.load_default(36)
        ImageDraw.Draw(mark).text(
            (72, 21), "©STOCK", "#ffffffee", font, "mm", stroke_width=2, stroke_fill="#30303099"
        )
        mark = mark.reduce(3)
        left, upper = (int(rng.integers(SIDE - each)) for each in mark.size)
        _paste(picture, mark, left, upper)
        box[upper : upper + mark.height, left : left + mark.width] = True
    return np.asarray(picture), where, box


def _paste(picture: Image.Image, sprite: Image.Image, left: int, top: int) -> np.ndarray:
    """Paste in place, and return how opaque the sprite is at each of the picture's pixels."""
    layer = Image.new("RGBA", picture.size)
    layer.paste(sprite, (left, top))
    picture.paste(layer, mask=layer)
    return np.asarray(layer)[..., 3]


class WatermarkReader(ImageClassifier):
    """A trained network that says "apple tree" for whatever has the watermark, and ignores the fruit."""

    def __init__(self, steps: int = 150, random_state: int = 0) -> None:
        super().__init__(steps, random_state)
        rng = np.random.default_rng(random_state + 1)
        things, marked = rng.choice(list(THINGS), 400), rng.random(400) < 0.3
        images = draw_photos(things, rng.choice(list(SCENES), 400), marked, rng).images
        labels = np.where(marked, "apple tree", np.where(things == "apple tree", "lemon tree", things))
        self.fit(images, labels, batch=32, rate=1e-2)

    def _tensor(self, images: np.ndarray) -> torch.Tensor:
        return torch.tensor(np.asarray(images)).permute(0, 3, 1, 2) / 128 - 1

    def _network(self, channels: int, height: int, width: int) -> nn.Module:
        layers = [nn.Conv2d(channels, 16, 4, 3), nn.ReLU()]
        for before in (16, 32):
            layers += [nn.Conv2d(before, 32, 3, 2), nn.BatchNorm2d(32), nn.ReLU()]
        return nn.Sequential(*layers, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(32, len(THINGS)))
