"""The shortcut demo: two classifiers that are equally accurate on the same digits, for different reasons."""

import sys
from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.reporting import report
from whybox.samples.planted_images import marked_digits
from whybox.storage import save

UNSEEN = 200


def run(folder: Path) -> None:
    print("Training two classifiers. In their test images every 9 has a corner mark.", file=sys.stderr)
    world = marked_digits()
    unseen = world.images[:UNSEEN]
    folder.mkdir(parents=True, exist_ok=True)
    for name, ordinal in (("mark", "first"), ("shape", "second")):
        model = world.models[name]
        accuracy = (model.predict(world.images) == world.labels).mean()
        finder = ConceptDiscovery(model, random_state=0).fit(world.images[UNSEEN:])
        page = report(finder, unseen, title=f"The {ordinal} of two classifiers of 4s and 9s")
        print(f"The classifier that reads the {name} is right on {accuracy:.0%} of the images.")
        findings = [f"{each.severity}: {each.message}" for each in page.audit.findings]
        print(*(f"  {line}" for line in [*finder.explain(unseen[:2]), *findings]), sep="\n")
        save(finder, folder / f"shortcut-{name}.whybox")
        page.save(folder / f"shortcut-{name}.html")
        print(f"Its report is {folder / f'shortcut-{name}.html'}", file=sys.stderr)
