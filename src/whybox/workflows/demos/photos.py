"""The photos demo: a classifier that is accurate because of a watermark, which discovery finds."""

from pathlib import Path

import numpy as np

from whybox.discovery import ConceptDiscovery
from whybox.domains.image.parts.encoder import DEFAULT as ENCODER
from whybox.samples.photos import WatermarkReader, planted_photos
from whybox.workflows.demos.steps import publish, say, say_accuracy
from whybox.workflows.runs import in_brief


def run(folder: Path) -> None:
    world = planted_photos(240)
    third = len(world.images) // 3
    say("Training a classifier of drawn pictures, in which most apple trees have a watermark.")
    model, unseen, labels = WatermarkReader(), world.images[:third], world.labels[:third]
    say_accuracy(model, unseen, labels)
    finder = ConceptDiscovery(model, recipe="photos", encoder=ENCODER, random_state=0)
    finder.fit(world.images[third:])
    page = publish(finder, unseen, folder / "photos", "A classifier of pictures", y=labels)
    print(in_brief(page), _against_truth(finder, unseen, world.watermarks[:third], labels), sep="\n\n")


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
