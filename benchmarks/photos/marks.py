"""Shortcuts to plant in photographs, each at a random place, with its true mask."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import binary_closing

FINE = 4  # marks are drawn this much larger and then shrunk, so that their edges are smooth


def sticker(side, rng):
    """A round blue label with a white cross, on about 2.5% of the picture."""
    size = FINE * round(side * rng.uniform(0.16, 0.2))
    mark = Image.new("RGBA", (size, size))
    pen = ImageDraw.Draw(mark)
    pen.ellipse((0, 0, size - 1, size - 1), fill=(20, 90, 220, 255), outline="white", width=size // 12)
    for ends in ((0.3, 0.5, 0.7, 0.5), (0.5, 0.3, 0.5, 0.7)):
        pen.line([size * each for each in ends], fill="white", width=size // 8)
    return mark.rotate(rng.uniform(0, 90), Image.Resampling.BICUBIC)


def watermark(side, rng):
    """White lettering with a grey edge, through which the picture shows."""
    font = ImageFont.load_default(FINE * side * rng.uniform(0.11, 0.13))
    left, top, right, bottom = font.getbbox("© PHOTO", stroke_width=FINE)
    mark = Image.new("RGBA", (round(right - left), round(bottom - top)))
    ImageDraw.Draw(mark).text(
        (-left, -top), "© PHOTO", (255, 255, 255, 170), font, stroke_width=FINE, stroke_fill=(70, 70, 70, 110)
    )
    return mark


def ruler(side, rng):
    """A pale ruler with black ticks, lying or standing."""
    length, width = FINE * round(side * rng.uniform(0.4, 0.55)), FINE * round(side * 0.09)
    mark = Image.new("RGBA", (length, width), (235, 230, 205, 255))
    for count, at in enumerate(range(2 * FINE, length, 4 * FINE)):
        ImageDraw.Draw(mark).line((at, 0, at, width * (0.4 if count % 3 else 0.75)), "black", FINE + 1)
    return mark.rotate(90 * rng.integers(4) + rng.uniform(-8, 8), Image.Resampling.BICUBIC, expand=True)


MARKS = {"sticker": sticker, "watermark": watermark, "ruler": ruler}


def plant(kind, images, rows, seed):
    """The images with the mark on `rows` (a boolean for each), and the masks. Lettering's has no gaps."""
    rng, images, side = np.random.default_rng(seed), images.copy(), images.shape[1]
    masks = np.zeros(images.shape[:3], bool)
    for row in np.flatnonzero(rows):
        mark = MARKS[kind](side, rng).reduce(FINE)
        layer = Image.new("RGBA", (side, side))
        layer.paste(mark, tuple(int(rng.integers(side - each + 1)) for each in mark.size))
        images[row] = Image.alpha_composite(Image.fromarray(images[row]).convert("RGBA"), layer).convert(
            "RGB"
        )
        covered = np.pad(np.asarray(layer)[..., 3] > 50, 3)
        masks[row] = binary_closing(covered, np.ones((5, 5)))[3:-3, 3:-3]
    return images, masks
