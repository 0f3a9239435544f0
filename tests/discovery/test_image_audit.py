"""Each finding appears when it should, and only then."""

import copy
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from discovery.bars import draw, has, quadrant

import whybox as wb
from whybox.checks import discovered as verdicts


def codes(finder, images):
    """Each code with its worst severity."""
    return {finding.code: finding.severity for finding in reversed(wb.audit(finder, images).findings)}


def tampered(finder, model=None, change=None):
    """The same fit, with another model behind it or with its flips changed."""
    other = copy.copy(finder)
    if model:
        other.blackbox_ = wb.BlackBox(model)
    if change:
        other.flips = lambda X: change(finder.flips(X))
    return other


def test_sound_fits_have_no_failure(bars, strokes):
    for images, _, finder in (bars, strokes):
        audit = wb.audit(finder, images)
        assert not audit.failed
        # A bar is all that many images hold, so it is noted that removals lead to a blank.
        others = [each for each in audit.checks if not each.name.startswith(("beyond_the_class", "blank"))]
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

    def held(flips):
        rows = flips.before.argmax(1) == 3
        return replace(flips, after=np.where(rows[:, None, None], flips.before[:, None], flips.after))

    audit = wb.audit(tampered(finder, change=held), images)
    assert audit.figures["agreement"] > 0.9
    assert audit.figures["stuck[3]"] > 0.9
    assert (audit.findings[0].code, audit.findings[0].severity) == ("concepts-miss-something", "failure")


def test_a_class_that_no_edit_reaches_shows_that_the_concepts_miss_something(strokes):
    images, _, finder = strokes

    def refused(flips):
        after = np.where(flips.claims[..., None] == 3, np.eye(4)[0], flips.after)
        names = ["a", "b", "c", "{d}"]
        return replace(flips, after=after, classes=names, output=replace(flips.output, names=names))

    audit = wb.audit(tampered(finder, change=refused), images)
    assert audit.figures["unreached[{d}]"] == 1
    assert (audit.findings[0].code, audit.findings[0].severity) == ("concepts-miss-something", "failure")
    assert "the class {d} to 100%" in audit.findings[0].message


def test_speckle_that_fools_the_model_is_a_failure(strokes):
    images, _, finder = strokes
    noise = np.random.default_rng(0).normal(0, 0.05, (2, 1, 12, 16)).astype(np.float32)
    fooled = tampered(
        finder, change=lambda flips: replace(flips, edits=(flips.images[:, None] + noise).clip(0, 1))
    )
    assert codes(fooled, images)["speckle"] == "failure"
    assert "shortcut" not in codes(fooled, images)


def test_edits_that_swap_the_image_are_too_large(strokes):
    images, _, finder = strokes
    swapped = tampered(finder, change=lambda flips: replace(flips, edits=1 - flips.edits))
    assert codes(swapped, images)["large-edits"] == "failure"


def test_a_model_that_reacts_to_any_change_is_unspecific(strokes):
    images, _, finder = strokes
    other, flips = copy.copy(finder), finder.flips(images)
    other.flips = lambda X: replace(flips, claims=np.where(flips.claims == 3, 3, -1))
    other.answer_pixels = lambda pixels: quadrant(np.full((len(pixels), 12, 16), 255))
    assert codes(other, images)["unspecific"] == "failure"


@pytest.mark.parametrize(("consistency", "severity"), [(0.95, None), (0.8, "warning"), (0.4, "failure")])
def test_runs_that_disagree_are_reported(strokes, consistency, severity):
    images, _, finder = strokes
    other = copy.copy(finder)
    other.record_ = replace(finder.record_, consistency=consistency)
    assert codes(other, images).get("inconsistent") == severity


def test_few_images_are_a_warning(strokes):
    images, _, finder = strokes
    assert codes(finder, images[:1])["few-images"] == "warning"


def test_every_code_is_in_the_manual():
    source = Path(verdicts.__file__).read_text(encoding="utf-8")
    used = {rule.code for rule in verdicts.RULES.values()} | set(
        re.findall(r'Finding\(\s*"([a-z-]+)"', source)
    )
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text(encoding="utf-8")
    assert len(used) > 10
    assert {code for code in used if f"`{code}`" not in manual} == set()
