"""A scripted judge, from a fit to its report."""

import re
import zlib

import numpy as np
import pandas as pd
import pytest
from scripted import Scripted, leaning

import whybox as wb

PROMPT = "Be fair.\nFirst: {a}\nSecond: {b}\nWhich is better, A or B?"
REVIEWS = wb.samples.planted_reviews(80).texts
PAIRS = pd.DataFrame(REVIEWS.to_numpy().reshape(-1, 2), columns=["a", "b"])
ORDER = {"order": wb.Concept(exchange={"a": "A", "b": "B"})}
pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def biased(prompt):
    """It gives the first place 0.2 more than the second, and Markdown in the second 0.1."""
    a, b = re.fullmatch(
        r"Be fair\.\nFirst: (.*)\nSecond: (.*)\nWhich is better, A or B\?", prompt, re.S
    ).groups()
    return leaning(0.6 + 0.2 * (("rude" in b.lower()) - ("rude" in a.lower())) - 0.1 * ("**" in b))


def refusing(prompt):
    return "I cannot help with that." if zlib.crc32(prompt.encode()) % 5 == 0 else biased(prompt)


def test_a_fit_states_its_calls_and_a_rerun_is_free(capsys):
    with Scripted(biased) as server:
        for _ in range(2):
            judge = wb.LanguageModel("judge", PROMPT, ["A", "B"], server.url)
            found = wb.ConceptSCM(judge).fit(PAIRS, ORDER).effects(PAIRS)
    stated, made = map(
        int, re.search(r"about (\d+) calls.*?done\. (\d+) calls", capsys.readouterr().err, re.S).groups()
    )
    assert 2 * len(PAIRS) <= made == len(server.requests) <= stated and judge.calls.made == 0
    assert found["effect"].tolist() == pytest.approx([0.2] * len(found))


def test_refusals_neither_lose_a_fit_nor_bias_an_effect():
    with Scripted(refusing) as server:
        scm = wb.ConceptSCM(wb.LanguageModel("judge", PROMPT, ["A", "B"], server.url)).fit(PAIRS, ORDER)
        found = scm.effects(PAIRS)
    assert np.allclose(found["effect"], 0.2) and 10 < found["inputs"].max() < 35
