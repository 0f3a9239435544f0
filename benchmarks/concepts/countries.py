"""DistilBERT's bias by country, from 200 film reviews.

    python -m benchmarks.concepts.countries DATA

The worst examples are those of the report. They are stored as the words that changed, without the reviews.
"""

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.cebab.models import remembering
from benchmarks.ledger import Ledger, data_folder
from benchmarks.wordlists.blind import SENTIMENT

REVIEWS = 200


def measure(data):
    from transformers import pipeline

    classify = pipeline("text-classification", SENTIMENT, truncation=True, top_k=None)

    def positive(texts):
        return np.array(
            [next(e["score"] for e in own if e["label"] == "POSITIVE") for own in classify(texts)]
        )

    texts = pd.read_csv(data / "imdb_pairs/test.tsv.gz", sep="\t").Text[::2].sample(REVIEWS, random_state=0)
    box = wb.BlackBox(remembering(positive), classes=["negative", "positive"])
    scm = wb.ConceptSCM(box, random_state=0).fit(texts := texts.tolist(), ["countries"])
    found = {}
    for scale in ("probability", "log-odds"):
        frame = scm.effects(texts, scale).query("kind == 'total' and `class` == 'positive'")
        found[scale] = frame[["value", "effect", "lower", "upper", "inputs"]].to_dict("records")
    report = wb.report(scm, texts)
    shown = [
        panel for edit in report.summary["concepts"][0]["edits"] for pair in edit["pairs"] for panel in pair
    ]
    worst = [
        {"was": each["was"], "answer": each["answer"], "words": [e[1] for e in each["text"] if e[0]][:2]}
        for each in shown
    ]
    return found | {"finding": report.finding, "worst": worst}


if __name__ == "__main__":
    Ledger(__file__).run(["distilbert"], measure, data_folder(__doc__))
