"""Suggested names of parts, on drawings whose parts are known."""

import numpy as np
import pytest
import torch

from whybox import WhyboxError
from whybox.domains.image.parts.naming import LEAST_SCORE, crop, examples, suggested_names
from whybox.domains.image.photos import Photographs
from whybox.samples.photos import draw_photos, planted_photos


def test_only_apple_trees_are_often_marked_and_the_mask_holds_the_whole_mark():
    world = planted_photos(120)
    marked, apples = world.watermarks.any((1, 2)), world.labels == "apple tree"
    assert marked[apples].mean() > 0.7 > 0.2 > marked[~apples].mean()
    plain, stamped = (draw_photos(["house"], ["dusk"], [each], np.random.default_rng(0)) for each in (0, 1))
    changed = (plain.images != stamped.images).any(3)
    assert changed[stamped.watermarks].mean() > 0.3
    assert not changed[~stamped.watermarks].any()


def test_a_part_gets_the_word_that_fits_it_or_none():
    world = draw_photos(["balloon", "house"], ["meadow", "desert"], [False, True], np.random.default_rng(0))
    first, second = (world.objects * np.array(each)[:, None, None] for each in ([True, False], [False, True]))
    masks = [first, world.watermarks, second, first & second]
    words = ["a dog", "a watermark", "a hot-air balloon", "a bicycle"]
    names = suggested_names(Photographs.load(world.images), masks, words)
    assert [name for name, _ in names] == ["a hot-air balloon", "a watermark", None, None]


def test_a_background_is_not_named_after_a_colour_that_shows_through_the_fading(monkeypatch):
    def redness(namer, crops, words):
        return torch.tensor([[np.log((np.asarray(each) @ [1, -1, 0]).mean() / 255)] for each in crops])

    monkeypatch.setattr("whybox.domains.image.parts.naming._logits", redness)
    monkeypatch.setattr("whybox.domains.image.parts.naming.Pretrained.find", lambda *_: None)
    red = np.pad(np.ones((1, 20, 20), bool), [(0, 0), (14, 14), (14, 14)])
    images = np.where(red[..., None], np.uint8([255, 0, 0]), np.uint8(90))
    part, background = suggested_names(Photographs.load(images), [red, ~red], ["red"])
    assert (part[0], background[0]) == ("red", None) and background[1] > LEAST_SCORE


def test_examples_have_the_part_and_are_cut_round_its_largest_region():
    masks = np.zeros((9, 40, 60), bool)
    for row in (2, 5, 7):
        masks[row, 10 : 10 + 2 * row, 30:40] = masks[row, 0, 0] = True
    assert examples(masks).tolist() == [5, 7]
    shown = np.asarray(crop(np.ones((40, 60, 1)), masks[5]))
    assert shown.shape[2] == 3
    assert max(shown.shape[:2]) <= 14
    assert shown[6, 6, 0] == 255 > 180 > shown[0, 0, 0]


@pytest.mark.parametrize("words", ["a ruler", [], ["grass", " "], [1], 3, ["word"] * 2001])
def test_bad_words_are_refused(words):
    with pytest.raises(WhyboxError, match="words"):
        suggested_names(Photographs.load(planted_photos(4).images), [], words)
