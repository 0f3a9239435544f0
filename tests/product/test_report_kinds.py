"""The report of texts and photographs, of groups and of two models; and its numbers against its tables."""

import re
from base64 import b64decode
from dataclasses import replace
from html import unescape
from io import BytesIO

import numpy as np
import pytest
from criteria import CODES
from PIL import Image
from product import pages, toys
from scipy.ndimage import binary_dilation

import whybox as wb
from whybox.domains.image.drawing import OUTLINE, pictures
from whybox.domains.text import Texts
from whybox.engine import controls
from whybox.reporting.embedding import Embedder


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def numbers(text):
    """As they are written, so that another rounding is another number."""
    return set(re.findall(r"(?<![\w.])\d+(?:[.,]\d+)*%?", text))


def joined(view, *roles):
    return "".join(text for role, text, _ in view["text"] if role in roles)


@pytest.fixture(scope="module")
def of_loans(fitted_scm, loans):
    def other(table):
        return toys.risk(table.assign(late=0))

    return wb.report(fitted_scm, loans[toys.FEATURES], by=loans["job"], other=other, scale="log-odds")


@pytest.fixture(scope="module")
def of_bars(fitted_finder, bars):
    return wb.report(fitted_finder, bars)


@pytest.fixture(params=["of_loans", "of_bars", "phrases", "aspects", "parts", "mixed", "mined"])
def each_kind(request):
    kind = request.param
    return pages.report(getattr(pages, kind)) if hasattr(pages, kind) else request.getfixturevalue(kind)


def test_every_number_in_a_sentence_stands_in_the_table_beside_it(each_kind):
    finding, rest = each_kind.to_html().split("</style>")[1].split('<section id="trust">')
    tables, *cases = rest.split('<section id="provenance">')[0].split('<div class="card case"')
    assert len(cases) >= 8
    for case in cases:
        sentence, table = case.split('<p class="sentence">')[1].split("</p>", 1)
        assert numbers(words(sentence)) <= numbers(words(table))
        assert numbers(words(sentence)) or each_kind.summary["variants"]  # it gives only classes
    # A count of concepts is no figure.
    said = re.sub(r"\d+ (more|concept)", "", " ".join(each_kind.finding))
    assert numbers(said) and numbers(said) <= numbers(words(tables))
    assert all(each in unescape(finding) for each in each_kind.finding)


def test_a_path_is_worded_alike_in_the_sentence_and_the_table(of_loans):
    routes = [
        re.findall(r"(?:partly|mostly) through \w+", each["sentence"]) for each in of_loans.summary["cases"]
    ]
    cards = [each.split("<table")[1] for each in of_loans.to_html().split('<div class="card case"')[1:]]
    assert any(routes) and all(each in card for own, card in zip(routes, cards, strict=True) for each in own)


def test_each_check_is_a_plain_question_with_its_limit_and_no_key(each_kind):
    page = words(each_kind.to_html().split('<section id="trust">')[1].split("</section>")[0])
    for text in (page, " ".join(str(each_kind.audit).split())):
        for check in each_kind.audit.checks:
            assert check.question.endswith("?") and f"{check.question} {check.answer}" in text
            assert check.standard and check.standard in text
        keys = [*each_kind.audit.figures, *CODES]
        assert [key for key in keys if re.search(r"[-_\[]", key) and key in text] == []


def test_the_finding_names_what_carries_a_gap_and_where_two_models_differ(of_loans, fitted_scm, loans):
    gaps, versus = of_loans.finding[:2]
    assert "groups of job, the log-odds of default" in gaps and "carried by job" in gaps
    assert "differ in how they rely on in_arrears" in versus
    assert of_loans.summary["versus"]["cases"][0]["concept"] == "in_arrears"
    asked = {"other": fitted_scm.blackbox_, "by": np.tile([0, 1], 30), "rows": False}
    twice = loans[toys.FEATURES].iloc[np.arange(30).repeat(2)].reset_index(drop=True)
    gaps, versus = wb.report(fitted_scm, twice, **asked).finding[:2]
    assert "no gap" in gaps and "rely on the concepts alike" in versus


def test_no_key_stands_without_its_description(each_kind):
    page = words(each_kind.to_html().split("</style>")[1].split("<script>")[0])
    assert re.findall(r".{0,40}\bc\d+\b(?! \[).{0,20}", page) == []


def test_every_verdict_is_on_the_figure_printed(each_kind):
    for check in each_kind.summary["audit"]["checks"]:
        if limit := re.search(r"([\d.]+)%? or (more|less) passes", check["standard"]):
            figure, bound = float(check["answer"].strip("<>%").replace("−", "-")), float(limit[1])
            assert (figure >= bound if limit[2] == "more" else figure <= bound) == (
                check["verdict"] == "pass"
            )


def test_a_case_gives_one_score_in_its_sentence_its_panels_and_its_table(each_kind):
    for case in each_kind.summary["cases"]:
        assert {each["subject"] for each in case["panels"] + case["what_ifs"]} == {case["subject"]}
        assert all(each["was"] == case["answer"] for each in case["what_ifs"])
        for panel in (each for each in case["panels"] if "state" in each):
            assert panel["answer"] == case["what_ifs"][panel["state"] - 1]["answer"]


def test_the_word_shortcut_needs_the_audits_finding(each_kind):
    page = words(each_kind.to_html().split("</style>")[1].split("<script>")[0])
    assert ("shortcut" in page) == any(each.code == "shortcut" for each in each_kind.audit.findings)


def test_the_concept_that_leads_the_finding_heads_the_table_under_it(finder, bars):
    """Whatever the fit's own ranking is."""
    flows = finder._fit.flows
    for ranking in (np.sort(flows), np.sort(flows)[::-1]):
        ranked = wb.ConceptDiscovery(finder.model)._adopt(
            replace(finder._fit, flows=ranking), finder.blackbox_
        )
        report = wb.report(ranked, bars[:40], rows=False)
        assert f"relies most on {report.summary['relies_on'][0]['name']}:" in " ".join(report.finding)


@pytest.mark.parametrize("kind", [pages.phrases, pages.parts])
def test_a_case_with_a_reason_does_not_take_it_back(kind):
    cases = [each for each in pages.report(kind).summary["cases"] if "because of" in each["sentence"]]
    assert cases
    for case in cases:
        assert not case["failure"] and not re.search("blank|No re|othing", case["sentence"])
        assert case["panels"][1]["changed"] and case["what_ifs"][0]["value"] == "yes"


def test_a_class_is_named_for_a_concept_only_if_its_edits_clearly_move_that_class():
    finder, X, _ = pages.parts()
    assert "it moves the probability of red" in pages.report(pages.parts).to_html()
    assert "it moves the probability" not in wb.report(finder, X[:2]).to_html()  # one edit each way


def test_a_comparison_does_not_change_the_verdict(of_loans, fitted_scm, loans):
    alone = wb.report(fitted_scm, loans[toys.FEATURES], rows=False)
    assert alone.summary["verdict"] == of_loans.summary["verdict"]


def test_an_outline_does_not_hide_a_small_picture():
    stroke = np.zeros((1, 28, 28), bool)
    stroke[0, 4:24, 12] = stroke[0, 4:24, 14] = True
    (drawn,) = pictures(stroke[None].astype("float32"), [stroke & (np.arange(28) == 12)])
    assert (drawn.pixels == 255).all(axis=2).mean() == stroke.mean()


def test_the_figures_are_of_the_inputs_given():
    finder, texts, _ = pages.phrases()
    texts = texts[~texts.str.contains("awful|stale")]
    report, signed = wb.report(finder, texts), texts[texts.str.contains("phone")]
    turned = np.sum((pages.stars(signed) > 0.5) != (pages.stars(signed.str.replace("phone", "")) > 0.5))
    assert f"Taking it out of {len(signed)} texts changes the answer for {turned}" in report.finding[0]
    lacking = 1 - finder.decisive(texts).counts.mean()
    assert f"{lacking:.0%} of the texts get no reason" in " ".join(report.finding)


def test_the_first_screen_shows_only_edits_that_change_the_answer_and_count(finder, bars, monkeypatch):
    judged = controls.controlled

    def discounting(*arguments):
        found = judged(*arguments)
        return found._replace(discounted=np.full(len(found.control), "blank"))

    monkeypatch.setattr(controls, "controlled", discounting)
    summary = wb.report(finder, bars).summary
    assert len(summary["glance"]) == 2
    for real, edit in summary["glance"]:
        assert edit["label"].startswith("with c") and real["answer"].split()[0] != edit["answer"].split()[0]
    removals = [pair[-1] for each in summary["concepts"] for pair in each["edits"][0]["pairs"]]
    assert removals and all(each["doubt"] and not each["changed"] for each in removals)


def test_a_small_group_gets_no_gap_and_no_interval_leaves_the_scale(fitted_scm, loans):
    by = loans["job"].mask(loans.index.isin(loans["risk"].nlargest(6).index))
    by[loans["risk"].nsmallest(2).index] = "retired"
    groups = wb.report(fitted_scm, loans[toys.FEATURES], by=by, rows=False).summary["groups"]
    assert {each["group"] for each in groups["gaps"]} < {"none", "part", "full"} and groups["left_out"] == 2
    assert all(-1 <= each["gap"]["lower"] <= each["gap"]["upper"] <= 1 for each in groups["gaps"])


def test_the_narrow_graph_has_every_concept_and_the_two_models_have_different_labels(loans):
    scm = wb.ConceptSCM(toys.risk, toys.GRAPH[:1], n_bootstraps=3, random_state=0)
    X = loans[toys.FEATURES]
    page = wb.report(scm.fit(X, loans[toys.CONCEPTS]), X[:60], other=toys.risk).to_html()
    assert set(words(page.split("<ol>")[1].split("</ol>")[0]).split()) == set(toys.CONCEPTS)
    ours, theirs = re.search("this model</dt><dd>(.*?)</dd><dt>the other</dt><dd>(.*?)<", page).groups()
    assert ours != theirs


def test_a_signature_leads_and_is_marked_and_its_removal_is_shown_as_a_difference():
    report = pages.report(pages.phrases)
    assert report.finding[0].startswith(f"The model relies most on c0 [“{pages.SIGNATURE}”]")
    assert "Be wary of the model" in report.summary["verdict"]["text"]
    top = report.summary["concepts"][0]
    assert {joined(each, "mark") for each in top["gallery"]} == {pages.SIGNATURE}
    (removal,), (addition,) = (each["pairs"][0] for each in top["edits"])
    assert joined(removal, "del") == joined(addition, "ins") == f" {pages.SIGNATURE}."
    output = pages.phrases()[0]._output
    for edit in (removal, addition):
        assert joined(edit, "", "del") in set(pages.phrases()[1])
        (score,) = pages.stars([joined(edit, "", "ins")])
        assert edit["answer"] == output.caption(np.array([1 - score, score]))
    assert pages.MARKUP not in report.to_html() and pages.MARKUP in unescape(report.to_html())


def test_named_concepts_are_marked_in_the_text_and_sentences_quote_the_edit():
    case = pages.report(pages.aspects).summary["cases"][0]
    marks = {names: text for _, text, names in case["panels"][0]["text"] if names}
    assert any(marks["food"] == each for some in pages.FOOD.values() for each in some)
    assert re.search(r"Had (food|service) been (good|bad) \(“[^”]+” for “[^”]+”\)", case["sentence"])


@pytest.mark.parametrize("kind", [pages.phrases, pages.aspects, pages.mixed, pages.mined])
def test_without_rows_no_text_is_quoted(kind):
    explainer, texts, known = kind()
    asked = {"other": lambda each: 1 - explainer.blackbox_.model(each), "by": np.arange(len(texts)) % 2}
    report = wb.report(explainer, texts, **known, **asked, rows=False)
    said = re.compile(r"(?i)\b(lovely|awful|stale|rude|my phone|visit|soup|pasta|waiter|staff|onerror)\b")
    assert said.search(pages.report(kind).to_json())
    assert not said.search(report.to_json()) and not said.search(report.to_html())


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ("Bad soup, and rude staff.", "Bad soup.", ", and rude staff", ""),
        ("We were served at once.", "We waited to be served.", "were served at once", "waited to be served"),
        ("Fine.", "Fine. Too loud!", "", " Too loud!"),
        ("汤很好，服务很差。", "汤很好。", "，服务很差", ""),
    ],
)
def test_a_difference_holds_both_texts_to_the_character(old, new, gone, come):
    (view,) = map(Embedder(1), Texts([new]).render({}, Texts([old])))
    sides = ("", "del"), ("", "ins"), ("del",), ("ins",)
    assert [joined(view, *roles) for roles in sides] == [old, new, gone, come]


def test_a_signature_outside_the_named_concepts_leads_the_finding():
    report, texts = pages.report(pages.aspects), pages.aspects()[1]
    assert report.finding[0].startswith(f"The model relies most on “{pages.SIGNATURE}”, which is not among")
    truth = pages.stars(texts + "phone") - pages.stars(texts.str.replace("phone", ""))
    assert [each["effect"] for each in report.summary["uncovered"]] == pytest.approx([truth.mean()])


def test_a_text_column_is_marked_where_it_holds_a_concept_and_else_measured_whole():
    concepts = {each["name"]: each for each in pages.report(pages.mixed).summary["concepts"]}
    marked = {joined({"text": each["cells"]["review"]}, "mark") for each in concepts["poor food"]["gallery"]}
    assert marked and marked <= {"awful", "stale"} and not concepts["large bill"]["gallery"]
    scm = wb.ConceptSCM(pages.tip, [], n_bootstraps=3).fit(pages.orders(80, 0), {"cheap": "bill < 40"})
    report = wb.report(scm, pages.orders(20, 1), rows=False)
    whole = next(each for each in report.summary["uncovered"] if each["column"] == "review")
    assert 0.2 < whole["effect"] < 1 / 2.2 and "Visit" not in report.to_json()


def test_a_long_text_is_cut_around_its_marks():
    text = f"{'word ' * 5000}needle{' word' * 5000}\ud800"
    (view,) = map(Embedder(1), Texts([text]).render({"c0": [[(25000, 25006)]]}))
    assert joined(view, "mark") == "needle" and len(joined(view, "").encode()) < 1200


def test_a_long_text_is_not_cut_before_its_last_edit():
    parts = [" ".join(f"w{part}x{at}" for at in range(60)) for part in range(12)]
    old, new = (" ".join(f"{each} {word}" for each in parts) for word in ("cold", "warm"))
    (view,) = map(Embedder(1), Texts([new]).render({}, Texts([old])))
    assert joined(view, "ins") == "warm" * 12 and len(joined(view, "")) < 1200


def test_true_classes_rank_the_mistakes_that_a_removal_mends():
    finder, texts, _ = pages.phrases()
    truth = np.where(pages.stars(texts.str.replace("phone", "")) > 0.5, "fine", "poor")
    top = wb.report(finder, texts, y=truth).summary["mistakes"]["concepts"][0]
    wrong = (truth == "fine") & texts.str.contains("phone")
    assert pages.SIGNATURE in top["name"] and top["mended"] == wrong.sum() > 0


def test_a_suggested_name_is_said_to_be_model_labelled():
    finder, texts, _ = pages.phrases()
    named = wb.ConceptDiscovery(finder.model)._adopt(
        replace(finder._fit, suggested={0: "footer"}), finder.blackbox_
    )
    assert "c0 [“footer”, model-labelled]" in wb.report(named, texts[:20]).finding[0]


def test_a_part_is_outlined_and_its_removal_and_control_are_shown():
    def opened(panel):
        return np.asarray(Image.open(BytesIO(b64decode(panel["picture"].partition(",")[2])))).astype(int)

    def red(picture):
        return (picture[..., 0] > 200) & (picture[..., 1] < 60)

    summary = pages.report(pages.parts).summary
    example = opened(summary["concepts"][0]["gallery"][0])
    line = (example == OUTLINE).all(axis=2)
    assert line.any() and not (line & ~binary_dilation(red(example), iterations=16)).any()
    real, without, control, *_ = next(each for each in summary["cases"] if not each["failure"])["panels"]
    assert red(opened(real)).any() and not red(opened(without)).any() and red(opened(control)).any()
    assert without["changed"] and not control["changed"]
