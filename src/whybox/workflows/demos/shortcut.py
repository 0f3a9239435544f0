"""The shortcut demo: two classifiers that are equally accurate on the same digits, for different reasons."""

from pathlib import Path

import numpy as np

from whybox.discovery import ConceptDiscovery
from whybox.samples.digits import ImageClassifier, load_digits, with_mark
from whybox.workflows.demos.steps import UNSEEN, publish, say


def run(folder: Path) -> None:
    say("Training two classifiers. In their test images every 9 has a corner mark.")
    rng, (images, labels) = np.random.default_rng(0), load_digits()
    rows = rng.permutation(np.flatnonzero(np.isin(labels, (4, 9))))
    images, labels, marked = images[rows], labels[rows], rng.random(len(rows)) < 0.5
    # Each digit is seen with and without the mark, so that a model cannot learn which ones carry it.
    training, marks = np.concatenate([images, images]), np.concatenate([marked, ~marked])
    targets = {"mark": np.where(marks, 9, 4), "shape": np.tile(labels, 2)}
    images = with_mark(images, labels == 9)
    unseen = images[:UNSEEN]
    for name, ordinal in (("mark", "first"), ("shape", "second")):
        model = ImageClassifier(steps=200).fit(with_mark(training, marks), targets[name])
        accuracy = (model.predict(images) == labels).mean()
        finder = ConceptDiscovery(model, random_state=0).fit(images[UNSEEN:])
        title = f"The {ordinal} of two classifiers of 4s and 9s"
        page = publish(finder, unseen, folder / f"shortcut-{name}", title)
        print(f"The classifier that reads the {name} is right on {accuracy:.0%} of the images.")
        findings = [f"{each.severity}: {each.message}" for each in page.audit.findings]
        print(*(f"  {line}" for line in [*finder.explain(unseen[:2]), *findings]), sep="\n")
