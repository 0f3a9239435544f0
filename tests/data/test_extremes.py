"""Values that arithmetic or UTF-8 cannot hold: the largest floats, and half an emoji."""

import json

import numpy as np
import pandas as pd
import pytest

import whybox as wb
from whybox.io.writing import json_text, text_output, write_csv, write_parquet

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RNG, LARGEST, HALF = np.random.default_rng(0), np.finfo(float).max, "cut \ud83d"
PLAIN = pd.DataFrame(RNG.uniform(0, 2, (200, 3)).round(2), columns=["ratio", "debt", "age"])
HUGE = PLAIN.assign(ratio=[LARGEST, -LARGEST, 1e200, 0.5] * 5 + PLAIN["ratio"][20:].tolist())


def risk(rows):
    return 0.2 + 0.6 * (rows["ratio"] > 1).to_numpy()


@pytest.mark.parametrize("table", [HUGE, PLAIN], ids=["in the fit", "later"])
@pytest.mark.parametrize("named", [True, False])
def test_the_largest_floats_are_explained_as_they_stand(table, named):
    if named:
        explainer = wb.ConceptSCM(risk, [], n_bootstraps=3, random_state=0).fit(table, {"c0": "ratio > 1"})
    else:
        explainer = wb.ConceptDiscovery(risk, max_queries=3000, verbose=False, random_state=0).fit(table)
    held = explainer.transform(HUGE[:4])["c0"].tolist()
    assert held[0] == held[2] != held[1] == held[3]
    assert explainer.what_if(HUGE[:4], {"c0": held[1]}).after[:, 1] == pytest.approx(0.2)
    assert max(len(word) for each in explainer.explain(HUGE[:4]) for word in str(each).split()) < 40


def test_half_an_emoji_in_a_text_is_mended_before_anything_reads_it(tmp_path):
    def model(texts):
        return np.array([0.1 + 0.8 * (b"rude" in each.encode()) for each in texts])

    texts = [f"The {HALF} staff were {word}." for word in ("rude", "kind", "slow") * 20]
    with pytest.warns(wb.WhyboxWarning, match="half of a character"):
        scm = wb.ConceptSCM(model, n_bootstraps=3, random_state=0).fit(texts, {"rudeness": ["rude"]})
        edited = scm.what_if(texts[:1], {"rudeness": 0})
    assert ("cut \ufffd" in edited.inputs[0], edited.after[0, 1]) == (True, pytest.approx(0.1))


def test_half_an_emoji_in_a_category_reaches_the_model_the_run_and_the_page(tmp_path):
    def model(rows):
        return 0.2 + 0.6 * (rows["mood"] == HALF).to_numpy()

    X = PLAIN[["age"]].assign(mood=pd.Series([HALF, "calm"] * 100, dtype=object))
    scm = wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0).fit(X, {"calm": "mood == 'calm'"})
    wb.save(scm, tmp_path / "run")
    assert wb.load(tmp_path / "run", model).what_if(X[:2], {"calm": 0}).after[:, 1] == pytest.approx(0.8)
    assert b"cut \\ud83d" in wb.report(scm, X[:40]).save(tmp_path / "r.html").read_bytes()
    assert b"cut \\ud83d" in str(scm.explain(X[:1])[0]).encode()


def test_every_format_holds_half_an_emoji(tmp_path):
    frame = pd.DataFrame({"text": pd.Series([HALF], dtype=object)})
    write_parquet([frame], tmp_path / "t.parquet")
    with text_output(tmp_path / "t.csv") as out:
        write_csv([frame], out)
    for read in (pd.read_csv(tmp_path / "t.csv"), pd.read_parquet(tmp_path / "t.parquet")):
        assert read["text"].tolist() == ["cut \\ud83d"]
    assert json.loads(json_text([HALF]).encode()) == [HALF]
