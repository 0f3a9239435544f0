import re
import warnings
from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text
from product import pages, toys

import whybox as wb
from whybox.results import Transitions

AWKWARD = r"$\nope{$ <b>"


def words(figure):
    """All the text of a figure, once it has been drawn."""
    figure.savefig(BytesIO(), format="png", dpi=30)
    return " ".join(each.get_text() for each in figure.findobj(Text)).replace(r"\$", "$").replace("\n", " ")


def test_each_result_is_drawn_with_the_users_names_as_text(either):
    explainer, X, _ = either
    explainer.rename({explainer.concept_names_[0]: AWKWARD})
    explanations = explainer.explain(X)
    results = [explanations[0], explanations[:2], explainer.what_if(X, {AWKWARD: 1}), explainer.transform(X)]
    results.append(explainer.effects(X))
    if isinstance(explainer, wb.ConceptSCM):
        results += [explainer.attributions(X), explainer.graph_]
    else:
        results += [explainer.flips(X[:3]), explainer.transitions(X), explainer.variants(X)]
    for result in results:
        assert AWKWARD in words(wb.plot(result))


def test_no_plot_shows_a_key_without_its_description(finder, bars):
    results = [finder.explain(bars[:1]), finder.transform(bars), finder.effects(bars), finder.flips(bars[:1])]
    for result in [*results, finder.transitions(bars), finder.variants(bars)]:
        text = " ".join(each.get_text() for each in wb.plot(result).findobj(Text))
        assert "c0 [" in text and not re.search(r"\bc\d+\b(?!\s\[)", text)


def test_an_explanation_shows_the_users_image_and_each_answer(finder, bars):
    case = finder.explain(bars[:1])[0]
    panels = wb.plot(case).axes
    assert (panels[0].images[0].get_array()[..., 0] == bars[0]).all()
    assert [each.get_xlabel().split()[0] for each in panels] == [
        case.decision,
        *(e.decision for e in case.what_ifs),
    ]


def test_reconstructions_are_drawn_on_request(finder, bars):
    flips = finder.flips(bars[:1])
    shown = wb.plot(flips, reconstructions=True).axes[0].images[0].get_array()[..., 0]
    np.testing.assert_allclose(shown / 255, flips.decoded[0, 0], atol=0.003)


def test_transitions_are_solid_for_on_dashed_for_off_and_dropped_under_a_tenth():
    shares = np.zeros((1, 2, 3, 3))
    shares[0, 1, 0] = [0.11, 0.8, 0.09]
    shares[0, 0, 1] = [0.3, 0.7, 0]
    figure = wb.plot(Transitions(np.array(list("abc")), ["bar"], shares, shares, "black box", {}, [[0, 1]]))
    assert [each.get_linestyle() == "solid" for each in figure.findobj(FancyArrowPatch)] == [False, True]
    assert [each for each in words(figure).split() if "%" in each] == ["30%", "80%"]


def test_the_graph_carries_each_total_effect(scm, loans):
    effects = scm.effects(loans[toys.FEATURES])
    total = effects.query("concept == 'stretched' and kind == 'total' and `class` == 'default'")[
        "effect"
    ].item()
    assert f"total {total:+.2f}" in words(wb.plot(scm.graph_, effects=effects))


def test_an_audit_shows_every_verdict_in_words(either):
    audit = wb.audit(*either[:2])
    text = words(wb.plot(audit))
    assert all(check.verdict in text for check in audit.checks)


def test_a_graph_has_every_node_after_its_causes_and_an_edge_without_direction_is_dashed():
    graph = nx.DiGraph([("c", "b"), ("b", "a", {"oriented": False}), ("c", wb.SCORE)])
    graph.add_node("d")
    figure = wb.plot(graph)
    assert [each.get_text() for each in figure.axes[0].texts] == ["c", "b", "a", "d", wb.SCORE]
    assert sorted(each.get_linestyle() for each in figure.findobj(FancyArrowPatch)) == ["-", "-", "--"]


def test_what_cannot_be_drawn_is_refused(scm):
    for result, options in ((scm, {}), (scm.graph_, {"effect": None}), (nx.DiGraph([(1, 2), (2, 1)]), {})):
        with pytest.raises(wb.WhyboxError):
            wb.plot(result, **options)


def test_groups_two_models_and_removals_are_drawn_with_their_own_figures(scm, loans):
    X, (finder, texts, _) = loans[toys.FEATURES][:100], pages.phrases()
    gaps, compared = scm.gaps(X, loans["job"][:100]), wb.compare(scm, toys.other_risk, X)
    effects, decisive = scm.effects(X, by="region"), finder.decisive(texts[:5])
    mistakes = finder.mistakes(texts, ["fine"] * len(texts))
    for result, figures in (
        (gaps, gaps.query("`class` == 'default'")["share"].dropna()),
        (compared, compared.query("`class` == 'default'")["difference"]),
        (effects, effects.query("`class` == 'default' and kind == 'total'")["effect"]),
        (finder.removals_, finder.removals_["control"]),
        (mistakes, mistakes["mended"]),
        (decisive, decisive.without[range(5), decisive.before.argmax(axis=1)]),
    ):
        drawn = {x for line in wb.plot(result).axes[0].lines for x in line.get_xdata()}
        assert len(figures) and set(figures) <= drawn


def test_letters_that_the_default_font_lacks_come_from_one_that_has_them(tmp_path, monkeypatch):
    """The system's one font is made here, with a square for each letter of the name."""
    name, pen, font = "収入", TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((100, 0))
    for corner in ((100, 800), (900, 800), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    font.setupGlyphOrder([".notdef", "square"])
    font.setupCharacterMap(dict.fromkeys(map(ord, name), "square"))
    font.setupGlyf(dict.fromkeys([".notdef", "square"], pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "square"], (1000, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Squares", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "squares.ttf")
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda: [str(tmp_path / "squares.ttf")])
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each box that it draws
        for result in (pd.DataFrame({name: [0, 1]}), nx.DiGraph([(name, "debt")])):
            assert name in words(wb.plot(result))
