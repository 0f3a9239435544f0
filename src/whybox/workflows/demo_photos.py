"""The photos demo: a classifier that is accurate because of a watermark, which discovery finds."""

import sys
from pathlib import Path

import numpy as np

from whybox.discovery import ConceptDiscovery
from whybox.domains.image.parts.encoder import DEFAULT as ENCODER
from whybox.reporting import report
from whybox.samples.photos import WatermarkReader, planted_photos
from whybox.storage import save
from whybox.workflows.findings import in_brief

UNSEEN = 80


def run(folder: Path) -> None:
    world = planted_photos(240)
    print(
        "Training a classifier of drawn pictures, in which most apple trees have a watermark.",
        file=sys.stderr,
    )
    model, unseen, labels = WatermarkReader(), world.images[:UNSEEN], world.labels[:UNSEEN]
    accuracy = (model.predict(unseen) == labels).mean()
    print(
        f"It is right on {accuracy:.0%} of unseen pictures. From here on it is only called.", file=sys.stderr
    )
    finder = ConceptDiscovery(model, recipe="photos", encoder=ENCODER, random_state=0).fit(
        world.images[UNSEEN:]
    )
    folder.mkdir(parents=True, exist_ok=True)
    save(finder, folder / "photos.whybox")
    page = report(finder, unseen, y=labels, title="A classifier of pictures")
    page.save(folder / "photos.html")
    print(in_brief(page), _against_truth(finder, unseen, world.watermarks[:UNSEEN], labels), sep="\n\n")
    print(f"The report is {folder / 'photos.html'}", file=sys.stderr)


def _against_truth(
    finder: ConceptDiscovery, images: np.ndarray, marks: np.ndarray, labels: np.ndarray
) -> str:
    """Which concept is the watermark? The fit was never told where that is."""
    marked, places = marks.any(axis=(1, 2)), finder.locate(images)
    overlaps = {name: (each & marks).sum() / (each | marks).sum() for name, each in places.items()}
    name = max(overlaps, key=overlaps.__getitem__, default=None)
    if name is None or overlaps[name] < 0.2:
        return "No concept that was found is the watermark."
    right = (finder.transform(images)[name] == marked).mean()
    answer = finder.what_if(images[marked & (labels == "apple tree")], {name: 0})
    before, after = (answer.output.decision(each) == "apple tree" for each in (answer.before, answer.after))
    return (
        f"{name} is the watermark, of which whybox was never told. It is read right in {right:.0%} of the "
        f"unseen pictures. The model recognises {before.sum()} of {len(before)} watermarked apple trees, and "
        f"{after.sum()} once the watermark is removed."
    )
