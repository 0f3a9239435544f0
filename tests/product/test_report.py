import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from product import toys

import whybox as wb
from whybox.core.views import Picture
from whybox.reporting.embedding import Embedder


def test_a_report_is_the_same_bytes_for_the_same_run(either, tmp_path):
    explainer, X, model = either
    wb.save(explainer, tmp_path / "run.whybox")
    first = wb.report(explainer, X).save(tmp_path / "first.html")
    second = wb.report(wb.load(tmp_path / "run.whybox", model), X).save(tmp_path / "second.html")
    assert first.read_bytes() == second.read_bytes()


def test_the_page_and_the_json_hold_the_finding_the_audit_and_the_cases(either, tmp_path):
    explainer, X, _ = either
    report = wb.report(explainer, X)
    page, data = unescape(report.to_html()), json.loads(report.save(tmp_path / "r.json").read_text())
    assert data == report.summary
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "The finding",
        "Can I trust it?",
        "The concepts",
        "Cases",
        "Provenance",
    ]
    assert [each["question"] for each in data["audit"]["checks"]] == [
        c.question for c in wb.audit(explainer, X).checks
    ]
    sentences = {each.row: each.sentence for each in explainer.explain(X)}
    assert len(data["cases"]) >= 8
    for case in data["cases"]:
        assert case["sentence"] == sentences[case["row"]]
    assert all(each in page for each in [*report.finding, *(case["sentence"] for case in data["cases"])])
    assert unescape(re.search('srcdoc="(.*?)"', report._repr_html_(), re.DOTALL)[1]) == report.to_html()


def test_the_finding_names_the_largest_effect(scm, loans):
    X = loans[toys.FEATURES]
    effects = scm.effects(X).query("`class` == 'default'").pivot_table("effect", "concept", "kind", "max")
    first, second, *_ = wb.report(scm, X).finding
    assert (
        f"relies most on {effects.direct.idxmax()}" in first
        and f"default by {effects.direct.max():.2f}" in first
    )
    assert f"graph that was given, the effect of {effects.total.idxmax()}" in second
    assert f"is +{effects.total.max():.2f}" in second


def test_a_failure_comes_before_everything_else(scm, loans, monkeypatch):
    sound = wb.audit(scm, loans[toys.FEATURES])
    failure = wb.Finding("planted", "failure", "This does not hold.", "Mend it.")
    monkeypatch.setattr(
        "whybox.reporting.audit", lambda *_, **__: replace(sound, findings=(failure, *sound.findings))
    )
    report = wb.report(scm, loans[toys.FEATURES])
    assert report.finding[0] == "This does not hold."
    assert report.summary["verdict"]["level"] == "failure"
    assert report.summary["audit"]["findings"][0]["code"] == "planted"


def test_rows_can_be_left_out(scm, loans):
    X = loans[toys.FEATURES].set_axis("secret-" + loans["loan"])
    assert "secret-" in wb.report(scm, X).to_html()
    confidential = wb.report(scm, X, rows=False)
    assert "secret-" not in confidential.to_html() + confidential.to_json()


def test_without_rows_the_only_pictures_are_means_and_graphs(finder, bars):
    assert wb.report(finder, bars).to_html().count("data:image/png") > 100
    assert wb.report(finder, bars, rows=False).to_html().count("data:image/png") == 2 + len(finder.ignored_)


def test_labels_and_scores_stay_with_their_rows_when_a_long_table_is_sampled(scm, tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.domains.table.Tables.sample", 100)
    wb.save(scm, tmp_path / "run.whybox")
    table, alone = toys.loans(300, 2).sample(frac=1, random_state=0), wb.load(tmp_path / "run.whybox")
    report = wb.report(
        alone, table[toys.FEATURES], table[toys.CONCEPTS].sort_index(), table["risk"].to_numpy()
    )
    for case in report.summary["cases"]:
        assert case["before"] == pytest.approx(table.loc[case["row"], "risk"])
        assert {e["value"] for e in case["what_ifs"] if e["concept"] == "job"} == {
            table.loc[case["row"], "job"]
        }


def test_a_run_with_neither_model_nor_scores_still_reports(either, tmp_path):
    wb.save(either[0], tmp_path / "run.whybox")
    report = wb.report(wb.load(tmp_path / "run.whybox"), either[1][:1])
    assert "measured on the surrogate" in (page := report.to_html())
    assert report.summary["verdict"]["level"] != "pass" and "The model was not given" in page
    assert "checked against the model" in page and "on which the explanation falls short" not in page
    assert len(report.summary["cases"]) == 1


def test_a_fit_that_found_no_concept_reports_why(bars):
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = wb.ConceptDiscovery(lambda x: np.full(len(x), 0.2), verbose=False, random_state=0).fit(bars)
    report = wb.report(finder, bars)
    assert "same class" in report.finding[0]
    assert "constant-model" in report.to_html()


@pytest.mark.parametrize("count", [100, 1500])
def test_pictures_of_pure_noise_keep_to_the_budget(count):
    noise = np.random.default_rng(0).integers(0, 2, (160, 160, 3), dtype=np.uint8) * 255
    assert count * len(Embedder(count)(Picture(noise))["picture"]) < 3_300_000
