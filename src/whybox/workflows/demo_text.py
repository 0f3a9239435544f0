"""The text demo: find a signature that a classifier of reviews relies on, and ask what-ifs of its aspects."""

import sys
from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.domains.text.encoder import DEFAULT as ENCODER
from whybox.reporting import report
from whybox.samples.reviews import planted_reviews
from whybox.scm import ConceptSCM
from whybox.storage import save
from whybox.workflows.findings import in_brief

UNSEEN, LABELLED, SHOWN = 200, 300, 3


def run(folder: Path) -> None:
    reviews = planted_reviews()
    model, unseen, texts = reviews.models["signature"], reviews.texts[:UNSEEN], reviews.texts[UNSEEN:]
    accuracy = (model.predict(unseen) == reviews.labels[:UNSEEN]).mean()
    print(
        f"A classifier of made-up reviews is right on {accuracy:.0%} of them. Half of the negative "
        f"ones end in “{reviews.signature}”\n\nFirst, with no labels: what does it rely on?",
        file=sys.stderr,
    )
    folder.mkdir(parents=True, exist_ok=True)
    finder = ConceptDiscovery(model, encoder=ENCODER, random_state=0).fit(texts)
    save(finder, folder / "text.whybox")
    page = report(finder, unseen, y=reviews.labels[:UNSEEN], title="A classifier of restaurant reviews")
    page.save(folder / "text.html")
    print(in_brief(page))

    print(f"\nThen, with aspects labelled on {LABELLED} reviews: had the service been good?", file=sys.stderr)
    scm = ConceptSCM(model, encoder=ENCODER, random_state=0).fit(
        texts, reviews.concepts.loc[texts.index[:LABELLED]]
    )
    save(scm, folder / "text-aspects.whybox")
    asked = unseen[(scm.transform(unseen)["service"] == "bad") & ~reviews.signed[:UNSEEN]][:SHOWN]
    answer = scm.what_if(asked, {"service": "good"})
    assert answer.on_inputs is not None
    for old, new, *scores in zip(asked, answer.inputs, answer.before, answer.on_inputs, strict=True):
        before, after = map(answer.output.caption, scores)
        print(f"  As written: “{old}” {before}\n  Edited:     “{new}” {after}\n")
    page = report(
        scm, unseen, reviews.concepts[:UNSEEN], title="A classifier of restaurant reviews, by aspect"
    )
    page.save(folder / "text-aspects.html")
    print(f"The reports are {folder / 'text.html'} and {folder / 'text-aspects.html'}", file=sys.stderr)
