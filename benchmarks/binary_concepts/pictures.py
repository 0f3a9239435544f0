"""The paper's figures for one fit, drawn by whybox's own plots and joined into one picture."""

import io

from PIL import Image

import whybox as wb
from benchmarks.discovery.scoring import SHEETS


def rendered(figure, dpi=75):
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=dpi, format="png")
    return Image.open(buffer).convert("RGB")


def save(picture, name):
    picture.quantize(128, dither=Image.Dither.NONE).save(SHEETS / f"{name}.png", optimize=True)


def draw_gallery(finder, images, name):
    """Interventions on the left; transition graphs and variants on the right."""
    flips = rendered(wb.plot(finder.flips(images[:200]), reconstructions=True))
    graphs = rendered(wb.plot(finder.transitions(images), reconstructions=True))
    variants = rendered(wb.plot(finder.variants(images)))
    size = flips.width + max(graphs.width, variants.width), max(flips.height, graphs.height + variants.height)
    page = Image.new("RGB", size, "white")
    for picture, place in (
        (flips, (0, 0)),
        (graphs, (flips.width, 0)),
        (variants, (flips.width, graphs.height)),
    ):
        page.paste(picture, place)
    save(page, name)
