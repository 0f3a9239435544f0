"""Whether `why` points at the field and the words that people changed in a pair of sentences, beside SHAP."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.why.peers import shap_fields
from benchmarks.why.tasks import arguments, pointed, rewritten

FIELDS = ["premise", "hypothesis"]
ANSWERS = {"entailment": "yes", "neutral": "it is not possible to tell", "contradiction": "no"}
PROMPT = (
    "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?\n"
    "OPTIONS:\n- yes\n- it is not possible to tell\n- no"
)
LONGEST = 18  # words in a pair: the calls of SHAP grow with their square
WHOLE = re.compile(re.escape(PROMPT.format(premise="@", hypothesis="@")).replace("@", ".*"))


class Watched(wb.LanguageModel):
    """It notes whether each prompt has the whole of its template."""

    def __init__(self, cache):
        super().__init__(
            "google/flan-t5-small", PROMPT, ANSWERS.values(), None, 16, cache, None, verbose=False
        )
        self.whole = []

    def questions(self, X):
        asked, keys = super().questions(X)
        self.whole += [bool(WHOLE.fullmatch(each[-1]["content"])) for each in asked]
        return asked, keys


def edits(data, field, model):
    """Shuffled pairs before and after a person's edit of one field, of which the model gets both right."""
    old, new = (
        pd.read_csv(
            Path(data) / "snli_edits" / f"{name}_test.tsv.gz", sep="\t", names=[*FIELDS, "y"], header=0
        )
        for name in ("original", f"revised_{field}")
    )
    for at in np.random.default_rng(0).permutation(len(new)):
        pair = pd.DataFrame([old.iloc[at // 2], new.iloc[at]])
        if len(" ".join(pair[FIELDS].iloc[1]).split()) > LONGEST:
            continue
        if list(model.classes_[model(pair[FIELDS]).argmax(axis=1)]) == list(pair["y"].map(ANSWERS)):
            yield pair[FIELDS].to_dict("records")


def measure(model, field, old, new, cache):
    """Of the edited pair. SHAP names as many words as `why` does."""
    ranking, queries = shap_fields(model, [*new.values()], cache)
    model.whole.clear()
    why = wb.why(model, new)
    changed = np.concatenate([rewritten(new[each], old[each]) for each in FIELDS])
    within = np.concatenate([np.full(len(pointed(new[each], [])), each == field) for each in FIELDS])
    named = np.concatenate([pointed(new[each], why.place.get(each, [])) for each in FIELDS])
    top = np.argsort(-ranking, kind="stable")[: named.sum()]
    figures = {
        "counts": why.counts,
        "named": int(named.sum()),
        "calls": len(model.whole),
        "sentence": why.sentence,
    }
    figures |= {"whole": sum(model.whole), "chance": [within.mean(), changed.mean()]}
    for name, asked, own in (("whybox", why.queries, named), ("SHAP", queries, top)):
        figures[name] = [asked, int(within[own].sum()), int(changed[own].sum())]
    return figures


if __name__ == "__main__":
    (data, cache, count), ledger = arguments(__doc__, 8), Ledger(__file__)
    model = Watched(cache / "answers")
    for at, *pairs in zip(range(count), *(edits(data, field, model) for field in FIELDS), strict=False):
        for field, pair in zip(FIELDS, pairs, strict=True):
            ledger.run((field, at), measure, model, field, *pair, cache)
