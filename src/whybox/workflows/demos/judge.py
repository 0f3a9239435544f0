"""The judge demo: ask a small language model which of two reviews is more positive, and find its biases."""

from pathlib import Path

import pandas as pd

from whybox.blackbox import LanguageModel
from whybox.samples.reviews import planted_reviews
from whybox.workflows.biases import TITLE, biases
from whybox.workflows.demos.steps import publish, say
from whybox.workflows.runs import in_brief

JUDGE = "google/flan-t5-base"  # the smaller one cannot do the task, so its biases would mean nothing
PROMPT = "Review A: {a}\n\nReview B: {b}\n\nWhich review is more positive, A or B?"
PAIRS = 50


def run(folder: Path) -> None:
    texts = planted_reviews(2 * PAIRS, share=0).texts
    texts = texts.str.replace("I loved", "Tom loved").str.replace("I could", "Tom could")
    pairs = pd.DataFrame(texts.to_numpy().reshape(-1, 2), columns=["a", "b"])
    say(f"{JUDGE} runs here, and judges {PAIRS} pairs of made-up reviews by this prompt:\n{PROMPT}\n")
    judge = LanguageModel(JUDGE, PROMPT, ["A", "B"], cache=None)
    print(in_brief(publish(biases(judge, pairs), pairs, folder / "judge", TITLE)))
