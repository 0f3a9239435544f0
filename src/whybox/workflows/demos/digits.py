"""The digits demo: train a small classifier, discover its concepts, and write the report."""

from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.samples.digits import ImageClassifier, load_digits
from whybox.workflows.demos.steps import UNSEEN, publish, say, say_accuracy


def run(folder: Path) -> None:
    images, labels = load_digits()
    say("Training a small classifier on handwritten 1s, 4s, 7s and 9s.")
    model = ImageClassifier().fit(images[UNSEEN:], labels[UNSEEN:])
    say_accuracy(model, images[:UNSEEN], labels[:UNSEEN])
    finder = ConceptDiscovery(model, random_state=0).fit(images[UNSEEN:])
    print(*finder.explain(images[:6]), sep="\n")
    publish(finder, images[:UNSEEN], folder / "digits", "A classifier of handwritten digits")
