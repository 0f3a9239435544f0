"""The photos demo: a classifier that is accurate because of a watermark, which discovery finds."""

import sys
from pathlib import Path

from whybox.concepts.parts.encoder import DEFAULT as ENCODER
from whybox.discovery import ConceptDiscovery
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
    print(in_brief(page))
    print(f"The report is {folder / 'photos.html'}", file=sys.stderr)
