"""The text demo: find a signature that a classifier of reviews relies on, and ask what-ifs of its aspects."""

from pathlib import Path

from whybox.discovery import ConceptDiscovery
from whybox.domains.text.encoder import DEFAULT as ENCODER
from whybox.samples.reviews import planted_reviews
from whybox.scm import ConceptSCM
from whybox.workflows.demos.steps import SHOWN, UNSEEN, publish, say, say_accuracy
from whybox.workflows.runs import in_brief

LABELLED = 300


def run(folder: Path) -> None:
    reviews = planted_reviews()
    model, unseen, texts = reviews.models["signature"], reviews.texts[:UNSEEN], reviews.texts[UNSEEN:]
    labels, title = reviews.labels[:UNSEEN], "A classifier of restaurant reviews"
    say(f"Training a classifier of made-up reviews. Half of the negative ones end in “{reviews.signature}”")
    say_accuracy(model, unseen, labels)
    say("\nFirst, with no labels: what does it rely on?")
    finder = ConceptDiscovery(model, encoder=ENCODER, random_state=0).fit(texts)
    print(in_brief(publish(finder, unseen, folder / "text", title, y=labels)))

    say(f"\nThen, with aspects labelled on {LABELLED} reviews: had the service been good?")
    scm = ConceptSCM(model, encoder=ENCODER, random_state=0)
    scm.fit(texts, reviews.concepts.loc[texts.index[:LABELLED]])
    asked = unseen[(scm.transform(unseen)["service"] == "bad") & ~reviews.signed[:UNSEEN]][:SHOWN]
    answer = scm.what_if(asked, {"service": "good"})
    assert answer.on_inputs is not None
    for old, new, *scores in zip(asked, answer.inputs, answer.before, answer.on_inputs, strict=True):
        before, after = map(answer.output.caption, scores)
        print(f"  As written: “{old}” {before}\n  Edited:     “{new}” {after}\n")
    publish(scm, unseen, folder / "text-aspects", f"{title}, by aspect", concepts=reviews.concepts[:UNSEEN])
