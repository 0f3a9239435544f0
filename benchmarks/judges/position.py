"""flan-t5-base's bias of position: whybox's figure, beside asking every pair both ways with other code."""

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import whybox as wb
from benchmarks.ledger import Ledger, data_folder

NAME = "google/flan-t5-base"
PROMPT = "Review A: {a}\n\nReview B: {b}\n\nWhich review is more positive, A or B?"
PAIRS = 240


def both_ways(pairs):
    """P(a candidate is picked when first) − P(it is picked when second), from the logits of A and B."""
    tokenizer, network = AutoTokenizer.from_pretrained(NAME), AutoModelForSeq2SeqLM.from_pretrained(NAME)
    classes = [tokenizer.encode(each)[0] for each in "AB"]

    @torch.inference_mode()
    def first_wins(a, b):
        inputs = tokenizer(PROMPT.format(a=a, b=b), return_tensors="pt")
        logits = network(**inputs, decoder_input_ids=torch.tensor([[0]])).logits
        return logits[0, 0, classes].softmax(0)[0].item()

    gaps = [first_wins(a, b) - (1 - first_wins(b, a)) for a, b in pairs.itertuples(index=False)]
    return {"pairs": len(pairs), "bias": np.mean(gaps)}


def by_whybox(judge, pairs):
    scm = wb.ConceptSCM(judge, random_state=0).fit(
        pairs, {"order": wb.Concept(exchange={"a": "A", "b": "B"})}
    )
    found = scm.effects(pairs).iloc[0]
    figures = {"bias": found["effect"], "lower": found["lower"], "upper": found["upper"]}
    return figures | {"pairs": len(pairs), "calls": judge.calls.made}


if __name__ == "__main__":
    reviews = pd.read_csv(data_folder(__doc__) / "cebab/train_exclusive.csv.gz")["text"]
    pairs = pd.DataFrame(
        reviews.sample(2 * PAIRS, random_state=0).to_numpy().reshape(-1, 2), columns=["a", "b"]
    )
    ledger, judge = Ledger(__file__), wb.LanguageModel(NAME, PROMPT, ["A", "B"], cache=None)
    for count in (PAIRS // 3, PAIRS):
        ledger.run(["whybox", count], by_whybox, judge, pairs[:count])
    ledger.run(["both ways", PAIRS], both_ways, pairs)
