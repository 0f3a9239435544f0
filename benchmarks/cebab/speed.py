"""The cost of a fit on 2,000 reviews, and explanations a second beside SHAP's partition explainer.

python -m benchmarks.cebab.speed DATA CACHE
"""

import pandas as pd
import shap
from transformers import AutoTokenizer

import whybox as wb
from benchmarks.cebab.models import ASPECTS, BASE, folders, minilm, split
from benchmarks.ledger import Ledger
from benchmarks.speed.measuring import Counted, timed

FITTED, EXPLAINED, SHAPPED = 2000, 200, 40


class Box:
    def __init__(self, data, kept):
        self.predict_proba = minilm(data, kept)


def per_text(explain, texts, model):
    cost = timed(lambda: explain(texts), model)
    return {"a second": len(texts) / cost["seconds"], "queries a text": cost["queries"] / len(texts)}


def ours(method, data, model, texts):
    """The labelled reviews are made up to 2,000 by unlabelled ones."""
    train, more = split(data, "train_exclusive"), split(data, "train_inclusive").text
    seen = pd.concat([train.text, more[~more.isin(train.text)]], ignore_index=True)[:FITTED]
    if method == "named":
        explainer, given = wb.ConceptSCM(model, random_state=0), [train[ASPECTS].reindex(seen.index)]
    else:
        explainer, given = wb.ConceptDiscovery(model, random_state=0, verbose=False), []
    cost = timed(lambda: explainer.fit(seen, *given), model)
    return cost | per_text(lambda some: explainer.explain(some).to_frame(), texts, model)


def partition(model, texts):
    """With its default settings. The first call compiles its code, and is not timed."""
    masker = shap.maskers.Text(AutoTokenizer.from_pretrained(BASE))
    explainer = shap.PartitionExplainer(lambda some: model(list(some)), masker)
    explainer(texts[-1:], silent=True)
    return per_text(lambda some: explainer(some, silent=True), texts[:SHAPPED], model)


if __name__ == "__main__":
    (data, kept), ledger = folders(__doc__), Ledger(__file__)
    model, texts = Counted(Box(data, kept)), list(split(data, "test").text.sample(EXPLAINED, random_state=0))
    for method in ("named", "discovered"):
        ledger.run([method], ours, method, data, model, texts)
    ledger.run(["shap"], partition, model, texts)
