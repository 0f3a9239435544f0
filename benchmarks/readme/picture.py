"""The README's picture: the fit of `whybox demo`, with its two concepts named."""

import whybox as wb
from benchmarks.discovery.scoring import SHEETS
from whybox.samples.digits import ImageClassifier, load_digits
from whybox.workflows.demo_digits import UNSEEN

NAMES = {"ink, centre": "middle stroke", "ink, upper middle": "top stroke"}

if __name__ == "__main__":
    images, labels = load_digits()
    model = ImageClassifier().fit(images[UNSEEN:], labels[UNSEEN:])
    finder = wb.ConceptDiscovery(model, random_state=0).fit(images[UNSEEN:])
    finder.rename(dict(zip(finder.concept_names_, map(NAMES.get, finder.descriptions_), strict=True)))
    wb.plot(finder.explain(images[:2])).savefig(SHEETS / "demo.png", dpi=100)
