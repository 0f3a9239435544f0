"""Each finding appears when it should, and only then."""

import copy
import zlib
from dataclasses import replace

import numpy as np
import pytest
from discovery.bars import draw, has

import whybox as wb
from whybox.checks import checked, recorded


def codes(finder, images):
    """Each code with its worst severity."""
    return {finding.code: finding.severity for finding in reversed(wb.audit(finder, images).findings)}


def tampered(finder, model=None, **methods):
    """The same fit, with another model behind it or with some methods of its concepts replaced."""
    found = copy.copy(finder._fit.found)
    vars(found).update(methods)
    other = copy.copy(finder)._adopt(replace(finder._fit, found=found), finder.blackbox_)
    other.blackbox_ = wb.BlackBox(model) if model else finder.blackbox_
    return other


def answered(record, after):
    return checked(replace(record, answers=replace(record.answers, on_edit=after)))


def test_sound_fits_have_no_failure(bars, strokes):
    for images, _, finder in (bars, strokes):
        audit = wb.audit(finder, images)
        assert not audit.failed
        # A bar is all that many images hold, so it is noted that removals lead to a blank.
        others = [each for each in audit.checks if not each.name.startswith(("beyond_the_class", "to_blank"))]
        assert {check.verdict for check in others} == {"pass"}
        assert audit.figures["control"] < 0.4 < 0.85 < audit.figures["confirmed"]


def coin(images):
    return np.eye(2)[[zlib.crc32(image.tobytes()) % 2 for image in images]]


@pytest.mark.parametrize(
    ("model", "code"),
    [
        (lambda images: np.tile([0.9, 0.1], (len(images), 1)), "constant-model"),
        (lambda images, rng=np.random.default_rng(0): rng.dirichlet([1, 1], len(images)), "random-model"),  # noqa: B008
        (coin, "no-concepts"),
    ],
)
def test_a_model_without_reasons_gets_no_concept(model, code, tmp_path):
    images = draw(400)[0]
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(images)
    assert finder.transform(images).shape == (400, 0)
    assert "No flip" in str(finder.explain(images)[0])
    assert finder.effects(images).empty
    assert codes(finder, images) == {code: "failure"}
    wb.save(finder, tmp_path / "run")
    wb.report(wb.load(tmp_path / "run"), images).save(tmp_path / "report.html")
    assert code in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_concepts_of_another_model_fail(strokes):
    images, _, finder = strokes
    found = codes(tampered(finder, lambda batch: np.eye(4)[2 * has(batch, "C") + has(batch, "D")]), images)
    assert found["unconfirmed"] == found["concepts-miss-something"] == found["no-reason"] == "failure"
    assert "idle-concept" in found


def test_a_class_that_no_edit_leaves_shows_that_the_concepts_miss_something(strokes):
    images, _, finder = strokes

    record = recorded(finder, images)
    audit = answered(record, np.where(record.classes[0][:, None] == 3, np.eye(4)[3], record.answers.on_edit))
    assert audit.figures["agreement"] > 0.9
    assert audit.figures["stuck[3]"] > 0.9
    assert (audit.findings[0].code, audit.findings[0].severity) == ("concepts-miss-something", "failure")


def test_a_class_that_no_edit_reaches_shows_that_the_concepts_miss_something(strokes):
    images, _, finder = strokes

    output = replace(finder._fit.output, names=["a", "b", "c", "{d}"])
    finder = copy.copy(finder)._adopt(replace(finder._fit, output=output), finder.blackbox_)
    record = recorded(finder, images)
    audit = answered(record, np.where(record.claims[:, None] == 3, np.eye(4)[0], record.answers.on_edit))
    assert audit.figures["unreached[{d}]"] == 1
    assert (audit.findings[0].code, audit.findings[0].severity) == ("concepts-miss-something", "failure")
    assert "the class {d} to 100%" in audit.findings[0].message


def redrawn(finder, images, draw):
    """The codes, had other edits drawn the same answers from the model."""

    def edit(real, *codes):
        return real.with_pixels(draw(real.pixels, finder._fit.found.edit(real, *codes).pixels))

    record = replace(recorded(finder, images), fit=tampered(finder, edit=edit)._fit)
    return {each.code: each.severity for each in checked(record).findings}


def test_speckle_that_fools_the_model_is_a_failure(strokes):
    images, _, finder = strokes
    noise = np.random.default_rng(0).normal(0, 0.05, (1, 12, 16)).astype(np.float32)
    found = redrawn(finder, images, lambda real, edited: (real + noise).clip(0, 1))
    assert found["speckle"] == "failure" and "shortcut" not in found


def test_edits_that_swap_the_image_are_too_large(strokes):
    images, _, finder = strokes
    assert redrawn(finder, images, lambda real, edited: 1 - edited)["large-edits"] == "failure"


def test_a_model_that_reacts_to_any_change_is_unspecific(strokes):
    images, _, finder = strokes
    assert codes(tampered(finder, control_edit=finder._fit.found.edit), images)["unspecific"] == "failure"


@pytest.mark.parametrize(("consistency", "severity"), [(0.95, None), (0.8, "warning"), (0.4, "failure")])
def test_runs_that_disagree_are_reported(strokes, consistency, severity):
    images, _, finder = strokes
    fit = replace(finder._fit, record=replace(finder.record_, consistency=consistency))
    other = copy.copy(finder)._adopt(fit, finder.blackbox_)
    assert codes(other, images).get("inconsistent") == severity


def test_few_images_are_a_warning(strokes):
    images, _, finder = strokes
    assert codes(finder, images[:1])["few-images"] == "warning"


def test_each_concepts_figure_adds_up_to_the_whole(strokes):
    images, _, finder = strokes
    flips, figures = finder.flips(images[:100]), wb.audit(finder, images[:100]).figures
    claimed, right = flips.claims >= 0, flips.after.argmax(2) == flips.claims
    own = [figures[f"confirmed[{name}]"] for name in finder.concept_names_]
    assert (
        figures["confirmed"]
        == right[claimed].mean()
        == pytest.approx(np.average(own, weights=claimed.sum(0)))
    )
