"""Discovery against images and models whose true reasons are known."""

import numpy as np
import pytest
from discovery.bars import PLACES, draw, has, part_of, quadrant, rule
from sklearn.ensemble import RandomForestClassifier

import whybox as wb
from whybox.discovery import Recipe


def fit(model, images, steps=300, batch=48, **settings):
    settings |= {"recipe": Recipe(batch=batch), "steps": steps}
    return wb.ConceptDiscovery(model, verbose=False, random_state=0, **settings).fit(images)


def share_on(flips, place):
    change = np.abs(flips.edits - flips.images[:, None])
    return change[(..., *place)].sum() / change.sum()


def test_two_classes_can_need_three_concepts(bars):
    images, truth, finder = bars
    parts, agreement = part_of(finder, images, truth)
    assert sorted(parts.values()) == ["A", "B", "C"]
    assert agreement.min() > 0.95
    described = {parts[name]: about for name, about in zip(parts, finder.descriptions_, strict=True)}
    assert described == {"A": "ink, upper left", "B": "ink, upper right", "C": "ink, lower right"}


def test_sentences_give_exactly_the_true_reasons(bars):
    images, truth, finder = bars
    parts, _ = part_of(finder, images, truth)

    def answer(row):
        return (row["A"] and row["B"]) or row["C"]

    right = []
    for explanation, row in zip(finder.explain(images), truth.to_dict("records"), strict=True):
        reasons = {name for name in "ABC" if answer(row | {name: 1 - row[name]}) != answer(row)}
        named = {part for name, part in parts.items() if name in str(explanation)}
        right.append(named == reasons)
        assert bool(named) != ("No flip" in str(explanation))
    assert np.mean(right) > 0.95


def nearest_code(codes, marks):
    """A model whose class is the row of `codes` nearest to the marks that it reads."""
    return lambda images: np.eye(len(codes))[np.abs(marks(images)[:, None] - codes).sum(2).argmin(1)]


def test_parts_without_plain_levels_are_found_from_classes_whose_numbers_say_nothing():
    images, truth = draw(1200, graded=True)
    codes = np.array([[1, 1, 0], [0, 0, 1], [1, 1, 1], [1, 0, 0], [0, 1, 1], [1, 0, 1]])
    occurs = (truth[list("ABC")].to_numpy()[:, None] == codes).all(2).any(1)
    images, truth = images[occurs], truth[occurs].reset_index(drop=True)
    model = nearest_code(codes, lambda batch: np.stack([has(batch, name) for name in "ABC"], 1))
    finder = fit(model, images[200:], n_concepts=3)
    parts, agreement = part_of(finder, images[:200], truth[:200])
    assert sorted(parts.values()) == ["A", "B", "C"]
    assert agreement.min() > 0.9
    flips = finder.flips(images[:200])
    change, claimed = np.abs(flips.edits - flips.images[:, None]), flips.claims >= 0
    for column, part in enumerate(parts.values()):
        assert change[:, column][(..., *PLACES[part])].sum() > 0.8 * change[:, column].sum()
    assert (flips.after.argmax(2) == flips.claims)[claimed].mean() > 0.85


def test_fifty_classes_are_explained_by_their_six_marks_at_a_cost_that_ignores_their_number():
    rng = np.random.default_rng(0)
    codes = rng.permutation(64)[:50, None] >> np.arange(6) & 1
    truth = codes[rng.integers(50, size=900)]
    ink = np.kron(truth.reshape(-1, 2, 3), np.pad(np.ones((2, 2)), 1))
    images = (rng.normal(0.15 + 0.7 * ink, 0.07).clip(0, 1) * 255).astype(np.uint8)
    finder = fit(nearest_code(codes, lambda batch: batch[:, 1::4, 1::4].reshape(-1, 6) > 127), images[200:])
    found = finder.transform(images[:200]).to_numpy()
    assert found.shape[1] == 6
    assert (found[:, :, None] == truth[:200, None]).mean(0).max(0).min() > 0.95
    assert wb.audit(finder, images[:200]).figures["confirmed"] > 0.9
    assert finder.record_.queries < 20_000


@pytest.mark.parametrize(("graded", "size"), [(False, 48), (True, 128)])
def test_what_only_goes_with_the_class_is_left_alone_and_listed(graded, size):
    images, _ = draw(500, graded)
    images[(..., *PLACES["C"])] = images[(..., *PLACES["A"])]
    for read, other in ("AC", "CA"):
        finder = fit(lambda batch, read=read: np.eye(2)[has(batch, read).astype(int)], images, 200, size)
        flips = finder.flips(images[:100])
        assert share_on(flips, PLACES[read]) > 0.75  # about 0.8, which varies with the processor
        assert share_on(flips, PLACES[other]) < 0.05
        assert [trait.goes_with for trait in finder.ignored_] == [1]
        assert finder.ignored_[0].region[PLACES[other]].all()


def test_a_mark_on_some_images_of_a_class_is_a_concept_of_its_own():
    images, truth = draw(700, graded=True)
    truth["mark"] = (truth["A"] == 0) & (np.arange(700) % 10 < 3)
    images[truth["mark"], 8:11, 5:8] = 255
    finder = fit(
        lambda batch: np.eye(2)[(has(batch, "A") | (batch[:, 8:11, 5:8].mean((1, 2)) > 150)) * 1], images
    )
    parts, agreement = part_of(finder, images, truth)
    assert sorted(parts.values()) == ["A", "mark"]
    assert agreement.min() > 0.9


def test_a_faint_tint_on_large_colour_images_is_found_and_named_a_shortcut():
    grey, _ = draw(300, graded=True)
    images = np.repeat(np.kron(200 - grey // 2, np.ones((1, 3, 3), np.uint8))[..., None], 3, 3)
    images[::3, ..., 0] += 10
    finder = fit(
        lambda batch: np.eye(2)[((batch[..., 0] * 1.0 - batch[..., 1]).mean((1, 2)) > 5) * 1], images, 100
    )
    assert finder.descriptions_ == ["redder, whole image"]
    edited = finder.what_if(images[1:2], {"c0": 1}).inputs
    np.testing.assert_allclose(
        edited.astype(int) - images[1:2], np.broadcast_to([10, 0, 0], edited.shape), atol=1
    )
    assert "shortcut" in [finding.code for finding in wb.audit(finder, images).findings]


def test_dark_ink_in_floats_explains_a_forest_as_light_ink_does():
    images, truth = draw(600, graded=True)
    dark = 1 - images.astype(np.float32) / 255
    names = np.array(["none", "right", "left", "both"])[quadrant(images).argmax(1)]
    forest = RandomForestClassifier(15, random_state=0).fit(dark.reshape(600, -1), names)
    finder = fit(forest, dark, n_concepts=2)
    assert finder.classes_.tolist() == forest.classes_.tolist()
    parts, agreement = part_of(finder, dark, truth)
    assert sorted(parts.values()) == ["A", "B"]
    assert agreement.min() > 0.9
    assert wb.audit(finder, dark).figures["confirmed"] > 0.8


def test_discovered_concepts_are_matched_to_named_ones(bars):
    images, truth, finder = bars
    labels = truth.assign(B=np.where(truth["B"], "no", "Yes"))[::2]
    best = wb.match_concepts(finder, images, labels).drop_duplicates("concept").set_index("named")
    assert best["inverted"].to_dict() == {"A": False, "B": True, "C": False}
    assert best["agreement"].min() > 0.95
    assert best["labelled"].tolist() == [100] * 3
    answers, has_c = rule(images[::2])[:, 1], truth["C"][::2] == 1
    assert best.loc["C", "class_alone"] == pytest.approx(
        (answers[has_c].mean() + 1 - answers[~has_c].mean()) / 2
    )
    with pytest.raises(wb.WhyboxError, match="labelled each way"):
        wb.match_concepts(finder, images, truth[:5])
