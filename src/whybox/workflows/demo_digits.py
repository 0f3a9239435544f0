"""The digits demo: train a small classifier, discover its concepts, and write the report."""

import sys
from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.reporting import report
from whybox.samples.digits import ImageClassifier, load_digits
from whybox.storage import save

UNSEEN = 300


def run(folder: Path) -> None:
    images, labels = load_digits()
    print("Training a small classifier on handwritten 1s, 4s, 7s and 9s.", file=sys.stderr)
    model = ImageClassifier().fit(images[UNSEEN:], labels[UNSEEN:])
    accuracy = (model.predict(images[:UNSEEN]) == labels[:UNSEEN]).mean()
    print(f"It is right on {accuracy:.0%} of unseen images. From here on it is only called.", file=sys.stderr)
    finder = ConceptDiscovery(model, random_state=0).fit(images[UNSEEN:])
    print(*finder.explain(images[:6]), sep="\n")
    folder.mkdir(parents=True, exist_ok=True)
    save(finder, folder / "digits.whybox")
    report(finder, images[:UNSEEN], title="A classifier of handwritten digits").save(folder / "digits.html")
    print(f"The report is {folder / 'digits.html'}", file=sys.stderr)
