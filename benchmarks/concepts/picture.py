"""Draw what each ready-made edit of photographs does, for the manual.

python -m benchmarks.concepts.picture
"""

import matplotlib.pyplot as plt
import numpy as np

import whybox as wb
from benchmarks.ledger import ROOT
from whybox.domains.image.ready import READY

if __name__ == "__main__":
    photos = wb.samples.planted_photos(8).images
    grain = np.random.default_rng(0).normal(
        0, 9, (*photos.shape[:3], 1)
    )  # a drawing has no texture of its own
    photos = (photos + grain).clip(0, 255).astype(np.uint8)
    edits = (
        wb.ConceptSCM(lambda some: np.full(len(some), 0.5)).fit(photos, list(READY)).explain(photos[:1]).edits
    )
    titles = ["\nas it is", *(f"{e.concept}\n{e.value}" for e in edits.to_frame().itertuples())]
    figure, axes = plt.subplots(1, len(titles), figsize=(1.15 * len(titles), 1.6), layout="constrained")
    for panel, title, photo in zip(axes, titles, [photos[0], *edits.inputs], strict=True):
        panel.imshow(photo)
        panel.set_title(title, fontsize=10)
        panel.axis("off")
    figure.savefig(ROOT / "docs/pictures/ready-made.png", dpi=100)
