"""The time that each verb takes on a text of 50,000 characters: prose, and runs of one sign or word.

python -m benchmarks.wordlists.long_texts DATA
"""

import time
from functools import cache
from itertools import product

import numpy as np

import whybox as wb
from benchmarks.cebab.models import ASPECTS, split
from benchmarks.ledger import Ledger, data_folder
from whybox.domains.text import TextEncoder
from whybox.domains.text.domain import MOST_CHARACTERS

FITTED, OTHERS = 300, 30
RUNS = {
    "spaces": " ",
    "tabs": "\t",
    "line ends": "\r\n",
    "full stops": ".",
    "exclamation marks": "!",
    "dashes": "-",
    "commas": ", ",
    "brackets": "(",
    "one word": "a",
    "tags": "<b>",
    "the listed word": "rude ",
}
KINDS = ["lists", "labels", "discovery"]


def model(texts):
    """It takes no time to speak of."""
    return np.array([0.1 + 0.5 * ("rude" in each) + 0.3 * ("great" in each) for each in texts])


@cache
def encoder():
    return TextEncoder.of().embed


def fitted(kind, texts, labels):
    if kind == "discovery":
        return wb.ConceptDiscovery(model, encoder=encoder(), random_state=0, verbose=False).fit(texts)
    if kind == "lists":
        return wb.ConceptSCM(model, random_state=0).fit(texts, {"rude": ["rude"], "great": ["great"]})
    return wb.ConceptSCM(model, encoder=encoder(), editor="builtin", random_state=0).fit(texts, labels)


def measure(data, kind, filler):
    """The run lies within a clause that the edits change. Each verb gets a text that no cache has met."""
    train = split(data, "train_exclusive")
    texts, labels = list(train.text[:FITTED]), train[ASPECTS[:2]][:FITTED]
    body = (RUNS.get(filler, " " + " ".join(train.text)) * (MOST_CHARACTERS if filler in RUNS else 1))[
        :49_900
    ]
    explainer, others = fitted(kind, texts, labels), texts[:OTHERS]
    name = explainer.concept_names_[-1]
    verbs = {
        "fit": lambda text: fitted(kind, [text, f"{text} Yes.", *texts[2:]], labels),
        "transform": lambda text: explainer.transform([text]),
        "locate": lambda text: explainer.locate([text]),
        "what_if": lambda text: [
            explainer.what_if([text], {name: e}) for e in explainer.concept_values_[name]
        ],
        "explain": lambda text: explainer.explain([text])[0].sentence,
        "effects": lambda text: explainer.effects([text]),
        "audit": lambda text: wb.audit(explainer, [text, *others]),
        "report": lambda text: wb.report(explainer, [text, *others]).to_html(),
    }
    if kind == "discovery":
        verbs["decisive"] = lambda text: explainer.decisive([text]).sentence(0)
    seconds = {}
    for at, (verb, ask) in enumerate(verbs.items()):
        if not at and filler == "prose":  # imports, and the encoder's reading of the fit's clauses
            wb.report(explainer, others).to_html()
        start = time.process_time()
        ask(f"The waiter was rude{body}x {kind} {at}. The food was great.")
        seconds[verb] = time.process_time() - start
    return {"seconds": seconds}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for key in product(KINDS, ["prose", *RUNS]):
        ledger.run(key, measure, data, *key)
