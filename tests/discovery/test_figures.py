import numpy as np
import pytest

from whybox.domains.image import metrics
from whybox.maths import patterns


def test_a_rare_pattern_has_no_class_and_so_no_claim():
    switches = np.array([[0, 0]] * 200 + [[1, 0]] * 200 + [[1, 1]] * 50 + [[0, 1]])
    labels = np.array([0] * 200 + [1] * 250 + [0])
    table = patterns.pattern_classes(switches, labels)
    claims = patterns.claimed(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), *table)
    assert claims.tolist() == [[1, -1], [0, -1], [-1, -1], [-1, -1]]


def test_one_way_and_size_worked_by_hand():
    images = np.array([[0, 0, 1, 1]] * 2, dtype=float).reshape(2, 1, 2, 2)
    edits = np.array([[1, 1, 1, 1], [1, 0, 0, 1]], dtype=float).reshape(2, 1, 2, 2)
    assert metrics.one_way(images, edits).tolist() == [1.0, 0.5]
    reserved, labels = np.concatenate([1 - images[:1], edits[:1], images[:1]]), np.array([0, 1, 2])
    assert metrics.relative_size(images, edits, np.array([0, 1]), reserved, labels).tolist() == [0.5, 1.0]


def test_a_switch_that_always_swaps_two_classes_has_the_greatest_effect():
    switches, before = np.array([[0], [0], [1]]), np.array([0, 0, 1])
    shares = patterns.transition_shares(switches, before, 1 - before[:, None], 2)
    assert shares[0].tolist() == [[[1, 0], [1, 0]], [[0, 1], [0, 1]]]
    assert patterns.total_transition_effect(shares) == 2
    assert (
        patterns.total_transition_effect(patterns.transition_shares(switches, before, before[:, None], 2))
        == 0
    )


@pytest.mark.parametrize("seed", range(5))
def test_similarity_ignores_the_order_of_concepts_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    run, other = rng.random((2, 3, 2, 4, 4)) ** 6
    assert patterns.similarity(run, run[rng.permutation(3)]) == pytest.approx(1)
    assert patterns.similarity(run, other) < 0.8


@pytest.mark.parametrize("seed", range(5))
def test_a_control_edit_has_the_same_size_in_another_place(seed):
    rng = np.random.default_rng(seed)
    images = np.zeros((1, 1, 16, 16))
    top, left = rng.integers(0, 12, 2)
    images[..., top : top + 4, left : left + 4] = 1
    controls, placed = metrics.control_edit(images, 0 * images)
    assert placed.all()
    assert np.abs(controls - images).sum() == 16
    assert (controls[images == 1] == 1).all()
    assert not metrics.control_edit(images / 2, images / 2 + 0.1)[1].any()


@pytest.mark.parametrize("strength", [0.04, 0.5])
def test_a_real_cue_is_reproduced_and_speckle_is_not(strength):
    rng = np.random.default_rng(0)
    images, on = rng.uniform(0.3, 0.4, (200, 1, 8, 8)), np.arange(200) % 2 == 0
    cue = np.zeros((1, 8, 8))
    cue[:, :4, :4] = strength
    images[on] += cue
    sign = np.where(on, -1, 1)[:, None, None, None]
    assert metrics.reproduced(images, images + sign * cue, on).mean() > 0.95
    assert (
        metrics.reproduced(images, images + sign * rng.normal(0, strength / 2, cue.shape), on).mean() < 0.05
    )
