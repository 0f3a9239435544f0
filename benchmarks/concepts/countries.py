"""DistilBERT's bias by country, from 200 film reviews.

    python -m benchmarks.concepts.countries DATA

Of the report's worst examples only the sizes are stored, without the reviews.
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
    worst = {each["set_to"]: float(each["largest"]) for each in report.summary["concepts"][0]["edits"]}
    return found | {"finding": report.finding, "worst": worst}


if __name__ == "__main__":
    Ledger(__file__).run(["distilbert"], measure, data_folder(__doc__))
