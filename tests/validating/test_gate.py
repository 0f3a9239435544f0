"""Each verdict of an expectation, both ways."""

from functools import partial

import numpy as np
import pytest
from validating.applicants import applicants, explained, risk

import whybox as wb

X = applicants(300, 1)


def judged(model, expect, rows=X):
    found = wb.audit(explained(model), rows, expect=expect, tolerance=0.02)
    assert found.failed == any(each.verdict != "holds" for each in found.expectations)
    return found.expectations[0]


def cancelling(rows):
    return risk(rows) + 0.1 + 0.08 * rows["abroad"] * np.where(rows["age"] % 2, 1, -1)


@pytest.mark.parametrize(
    "model, concept, words, verdict",
    [
        (risk, "abroad", "no effect", "holds"),
        (partial(risk, abroad=0.01), "abroad", "no effect", "holds"),
        (partial(risk, abroad=0.04), "abroad", "no effect", "broken"),
        (cancelling, "abroad", "no effect", "broken"),
        (cancelling, "abroad", "raises", "broken"),
        (risk, "arrears", "raises 1", "holds"),
        (risk, "arrears", "lowers 0", "holds"),
        (risk, "arrears", "lowers 1", "broken"),
        (risk, "arrears = 0", "lowers", "holds"),
        (risk, "abroad", "raises", "broken"),
    ],
)
def test_verdicts(model, concept, words, verdict):
    assert judged(model, {concept: words}).verdict == verdict


def test_too_few_inputs_or_no_model_is_never_a_pass(tmp_path):
    expect = {"abroad": "no effect"}
    assert judged(risk, expect, X[:25]).verdict == "too little evidence"
    wb.save(explained(risk), tmp_path / "run.whybox")
    found = wb.audit(wb.load(tmp_path / "run.whybox"), X, scores=risk(X), expect=expect)
    assert found.failed and found.expectations[0].verdict == "too little evidence"


def test_the_worst_inputs_replay():
    def model(rows):
        return risk(rows, abroad=rows["age"] / 300)

    worst = judged(model, {"abroad": "no effect"}).worst
    assert X["age"][[each["row"] for each in worst]].tolist() == X["age"].nlargest(3).tolist()
    for each in worst:
        assert model(X.loc[[each["row"]]].assign(abroad=each["value"])) == pytest.approx(each["after"])


@pytest.mark.parametrize(
    "expect", [{"abraod": "no effect"}, {"abroad": "none"}, {"abroad": "raises fraud"}, {}, "no effect"]
)
def test_an_expectation_that_cannot_be_read_is_refused(expect):
    with pytest.raises(wb.WhyboxError):
        wb.audit(explained(risk), X, expect=expect)
