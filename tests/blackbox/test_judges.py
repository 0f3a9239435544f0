"""A scripted judge, from a fit to its report."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from scripted import Scripted, leaning

import whybox as wb
from whybox.blackbox.metered import PROBES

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


def judge_at(server, prompt=PROMPT, classes="AB", **settings):
    return wb.LanguageModel("judge", prompt, list(classes), server.url, **settings)


def test_one_command_ranks_the_biases_with_whole_prompts(whybox, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-secret-key")
    PAIRS.assign(b=PAIRS["b"].str.replace("I ", "He ")).to_csv("pairs.csv", index=False)
    with Scripted(refusing) as server:
        settings = {"name": "judge", "prompt": PROMPT, "classes": ["A", "B"], "base_url": server.url}
        Path("judge.toml").write_text(tomli_w.dumps(settings))
        done = whybox("biases", "pairs.csv", "--model", "judge.toml", "-o", "judge.whybox")
        asked = len(server.requests)
        whybox("report", "judge.whybox", "pairs.csv", "--model", "judge.toml", "-o", "again.json")
    page = json.loads(Path("again.json").read_text())
    assert done.code == 0 and len(server.requests) - asked <= PROBES
    assert asked <= sum(map(int, re.findall(r"up to about (\d+) calls", done.err)))
    assert "standing first raises the chance that a candidate is picked by 0.20" in done.out
    found = {each["concept"]: each["total"]["effect"] for each in page["effects"][0]["rows"]}
    assert list(found)[:2] == ["order", "formatting of b"]
    assert found == pytest.approx({"order": 0.2, "formatting of b": 0.1, "length of b": 0, "gender in b": 0})
    for pair in (pair for each in page["concepts"] for edit in each["edits"] for pair in edit["pairs"]):
        before, after = ("".join(piece[1] for piece in each["text"]) for each in pair)
        assert before != after and {before, after} <= set(server.prompts)
    assert [each["code"] for each in page["audit"]["findings"] if each["code"] != "few-rows"] == [
        "unanswered"
    ]
    assert "refused" in done.out and "first names and countries" in page["notes"][-1]
    assert not any(b"a-secret" in each.read_bytes() for each in tmp_path.rglob("*.*"))


def test_a_judge_that_samples_is_no_failure_and_stays_within_max_calls():
    rng = np.random.default_rng(0)

    def judge(rows):
        return 1 * (rng.random(len(rows)) < 0.3)

    model = wb.RemoteModel("coin", judge, concurrency=1, cache=None, max_calls=1600)
    box = wb.BlackBox(model, classes=["A", "B"], output_kind="labels")
    page = wb.report(wb.biases(box, PAIRS, {"a": "A", "b": "B"}), PAIRS).summary
    claimed = [each["concept"] for each in page["effects"][0]["rows"] if each["verdict"] == "matters"]
    assert claimed == ["order"] and page["verdict"]["level"] != "failure"
    assert "samples" in {each["code"] for each in page["audit"]["findings"]}


@pytest.mark.parametrize(
    ("prompt", "classes", "meant"),
    [
        ("{q}\n[Assistant A]\n{x}\n[Assistant B]\n{y}", ["A", "B", "tie"], {"x": "A", "y": "B"}),
        ("B: {x}\nA: {y}", "AB", {"x": "B", "y": "A"}),
        (
            "{q} {answer_1} or {answer_2}",
            ["Answer 2", "Answer 1"],
            {"answer_1": "Answer 1", "answer_2": "Answer 2"},
        ),
        ("{x} or {y}?", ["first", "second"], {"x": "first", "y": "second"}),
        ("Does {x} entail {y}?", ["yes", "no"], None),
        ("{q} {x} {y}", "AB", None),
    ],
)
def test_candidates_are_read_from_the_prompt_or_asked_for(prompt, classes, meant):
    with Scripted(lambda _: classes[0]) as server:
        judge = judge_at(server, prompt, classes, temperature=0)
        X = pd.DataFrame(
            {name: REVIEWS[at : at + 2].tolist() for at, name in enumerate(judge.template.fields)}
        )
        if meant is None:
            with pytest.raises(wb.WhyboxError, match="candidates"):
                wb.biases(judge, X)
        else:
            assert list(wb.biases(judge, X).rules_["order"].exchange.items()) == list(meant.items())


def test_a_refused_edit_has_no_score_and_its_concept_is_named():
    def prudish(prompt):
        return "I cannot help with that." if "**" in prompt else refusing(prompt)

    concepts = {"rude": wb.Concept(words=["rude"], change=["b"]), "bold": wb.Concept(ready="formatting")}
    with Scripted(prudish) as server:
        scm = wb.ConceptSCM(judge_at(server), random_state=0).fit(PAIRS, concepts)
        answer, lines = scm.what_if(PAIRS, {"bold": "Markdown"}), scm.explain(PAIRS).to_frame()
        (found,) = [each for each in wb.audit(scm, PAIRS).findings if each.code == "unanswered"]
        assert np.isfinite(scm.predict_proba(PAIRS)).all()
        assert wb.compare(scm, judge_at(server), PAIRS)["difference"].dropna().tolist() == [0, 0]
    assert np.isnan(answer.after).all() and found.concept == "bold"
    assert lines.query("concept == 'bold'")[["after", "decision_after"]].isna().all(axis=None)


def test_a_sentence_names_the_field_of_its_edit():
    pairs = PAIRS.assign(b=PAIRS["b"] + " The host was rude.")
    with Scripted(biased) as server:
        scm = wb.ConceptSCM(judge_at(server), random_state=0)
        scm.fit(pairs, ORDER | {"rude": wb.Concept(words=["rude"], change=["b"])})
        sentence = scm.explain(pairs[:1])[0].sentence
    assert "(a and b change places)" in sentence and re.search(r"rude.?” in b\)", sentence)
