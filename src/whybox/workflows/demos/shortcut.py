"""The shortcut demo: two classifiers that are equally accurate on the same digits, for different reasons."""

from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.samples.planted_images import marked_digits
from whybox.workflows.demos.steps import UNSEEN, publish, say


def run(folder: Path) -> None:
    say("Training two classifiers. In their test images every 9 has a corner mark.")
    world = marked_digits()
    unseen = world.images[:UNSEEN]
    for name, ordinal in (("mark", "first"), ("shape", "second")):
        model = world.models[name]
        accuracy = (model.predict(world.images) == world.labels).mean()
        finder = ConceptDiscovery(model, random_state=0).fit(world.images[UNSEEN:])
        title = f"The {ordinal} of two classifiers of 4s and 9s"
        page = publish(finder, unseen, folder / f"shortcut-{name}", title)
        print(f"The classifier that reads the {name} is right on {accuracy:.0%} of the images.")
        findings = [f"{each.severity}: {each.message}" for each in page.audit.findings]
        print(*(f"  {line}" for line in [*finder.explain(unseen[:2]), *findings]), sep="\n")
