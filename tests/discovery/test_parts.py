"""Parts of photographs, on pictures whose parts are planted: a disc on a ground, and a spot anywhere."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import whybox as wb
from whybox.domains.image.parts.donors import Donor
from whybox.domains.image.parts.editing import wrong_shift
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.parts.filling import filled, push_pull
from whybox.domains.image.parts.filters import enlarged, guided, softened
from whybox.domains.image.parts.stamps import is_stamp
from whybox.domains.image.photos import Photographs

SIDE = 48
GROUNDS, DISCS, SPOT = [(60, 150, 60), (60, 90, 170)], [(240, 220, 40), (245, 245, 245)], (250, 20, 20)


def drawn(count, seed):
    """Spots come only with yellow discs."""
    rng, (down, across) = np.random.default_rng(seed), np.indices((SIDE, SIDE))
    images, discs, spots = np.zeros((count, SIDE, SIDE, 3)), *np.zeros((2, count, SIDE, SIDE), bool)
    for at, image in enumerate(images):
        centre, corner = rng.integers(19, 29, 2), rng.integers(0, SIDE - 9, 2)
        spots[at, corner[0] : corner[0] + 9, corner[1] : corner[1] + 9] = at % 4 == 0
        discs[at] = (np.hypot(down - centre[0], across - centre[1]) < 10) & ~spots[at]
        image[:], image[discs[at]], image[spots[at]] = GROUNDS[rng.integers(2)], DISCS[at % 2], SPOT
    images = (images + rng.normal(0, 3, images.shape)).clip(0, 255).astype(np.uint8)
    return SimpleNamespace(images=images, discs=discs, spots=spots, yellow=np.arange(count) % 2 == 0)


def near(images, colour):
    return np.array([(np.abs(np.asarray(each, int) - colour).max(-1) < 40).mean() for each in images])


def spotter(images):
    return expit(300 * near(images, SPOT) - 4)


def blind(images):
    return expit(100 * near(images, DISCS[0]) - 4)


def colours(images):
    """Each patch's likeness to some colours."""
    small = np.array([Image.fromarray(each).resize((16, 16), Image.Resampling.BOX) for each in images], float)
    corners = np.indices((3, 3, 3)).reshape(3, -1).T * 127
    return np.exp(-((small[..., None, :] - corners) ** 2).sum(-1) / 9000)


def fit(model, images, encoder=colours, **settings):
    return wb.ConceptDiscovery(
        model, recipe="photos", encoder=encoder, max_queries=600, verbose=False, random_state=0, **settings
    ).fit(images)


def overlap(masks, truth):
    return (masks & truth).sum() / (masks | truth).sum()


SEEN, UNSEEN = drawn(100, 0), drawn(24, 1)


@pytest.fixture(scope="module")
def finder():
    return fit(spotter, SEEN.images)


def test_a_spot_at_a_random_place_is_found_located_and_pointed_out(finder):
    assert finder.transform(UNSEEN.images)["c0"].tolist() == UNSEEN.spots.any((1, 2)).tolist()
    assert overlap(finder.locate(UNSEEN.images)["c0"], UNSEEN.spots) > 0.55
    assert "red" in finder.descriptions_[0] and finder.removals_.loc["c0", "worth_a_look"]
    # The answer is all but a copy of the concept, so the flow nears the entropy of one in four.
    assert finder.flows_["c0"] == pytest.approx(0.56, abs=0.15)


def test_a_removal_changes_its_mask_alone_and_leaves_what_lay_around(finder):
    images = UNSEEN.images[::4]
    answer, masks = finder.what_if(images, {"c0": 0}), finder.locate(images)["c0"]
    assert np.array_equal(answer.inputs[~masks], images[~masks])
    assert (near(answer.inputs, SPOT) < 0.1 * near(images, SPOT)).all() and (answer.after[:, 1] < 0.1).all()
    assert np.array_equal(finder.what_if(images[2:3], {"c0": 0}).inputs[0], answer.inputs[2])


def test_an_addition_is_a_real_part_of_a_real_size(finder):
    answer = finder.what_if(UNSEEN.images[1::4], {"c0": 1})
    np.testing.assert_allclose(near(answer.inputs, SPOT), 81 / SIDE**2, rtol=0.5)
    assert finder.transform(answer.inputs)["c0"].all()
    assert len(np.unique(finder.variants(UNSEEN.images).images[0, 0], axis=0)) > 3


def test_a_mark_is_pasted_without_the_ground_that_it_was_cut_from():
    picture, mask = np.full((40, 40, 3), 0.2, np.float32), np.zeros((40, 40), bool)
    picture[18:22, 12:28], mask[14:26, 8:32] = 1, True
    donor, under = Donor.cut(picture, mask, ~mask, True), np.full((40, 40, 3), 0.6, np.float32)
    np.testing.assert_allclose(donor.drawn(donor.box, under), np.where(picture == 1, 1, under), atol=0.01)


@pytest.mark.parametrize(
    ("place", "sides", "stamped"),
    [("anywhere", [10], True), ("corner", [10], True), ("on top", [10], False), ("corner", [5, 12], False)],
)
def test_a_mark_is_a_stamp_if_it_keeps_its_size_and_belongs_to_no_other_part(place, sides, stamped):
    rng, maps = np.random.default_rng(0), np.ones((80, 112, 112), np.uint8)
    for at, each in enumerate(maps):
        top, left = rng.integers(12, 70, 2)
        each[top : top + 40, left : left + 40] = 2
        places = {"on top": (top - 10, left), "anywhere": rng.integers(100, size=2), "corner": (0, 0)}
        (top, left), side = places[place], sides[at % len(sides)] * (at < 40)
        each[top : top + side, left : left + side] = 0
        each[top : top + side // 5, left] = 3  # a speck that is read as another mark
    areas = np.array([np.bincount(each.ravel(), minlength=4) for each in maps]) / 112**2
    assert is_stamp(maps, areas, 0, [0, 2, 3]) == stamped


def test_the_spot_is_necessary_and_sufficient(finder):
    found = finder.decisive(UNSEEN.images[::4])
    assert found.counts.all() and found.keeps.all() and not found.control_changed.any()
    assert found.removed[:, 0].all() and found.removed.sum() == found.kept.sum() == len(found)


def test_a_spot_that_the_model_ignores_is_listed_apart(tmp_path):
    finder = fit(blind, SEEN.images)
    places = finder.locate(UNSEEN.images)
    assert overlap(places["c0"], UNSEEN.discs & UNSEEN.yellow[:, None, None]) > 0.6
    assert max(overlap(each, UNSEEN.spots) for each in places.values()) < 0.2
    wb.save(finder, tmp_path / "run.whybox")
    (spot,) = [e for e in wb.load(tmp_path / "run.whybox", encoder=colours).ignored_ if "red" in str(e)]
    assert len(spot.cutouts) == 3 and near(spot.cutouts, SPOT).min() > 0.3
    for rows in (True, False):
        assert ("An example, cut out" in wb.report(finder, UNSEEN.images, rows=rows).to_html()) == rows


@pytest.mark.parametrize(
    ("model", "code"), [("constant", "constant-model"), ("touchy", "reacts-to-any-edit")]
)
def test_no_concept_is_claimed_without_a_reason(model, code):
    known = {each.tobytes(): at % 2 for at, each in enumerate(SEEN.images)}

    def answer(images):
        return np.eye(3)[[0 if model == "constant" else known.get(each.tobytes(), 2) for each in images]]

    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = fit(answer, SEEN.images[:60])
    assert code in [each.code for each in wb.audit(finder, SEEN.images[60:]).findings]


def test_photographs_of_many_sizes_keep_them_and_are_encoded_once():
    sizes = [(40 + at % 3 * 8, 56 - at % 5 * 4) for at in range(60)]
    photos, encoded = (
        [Image.fromarray(a).resize(size) for a, size in zip(SEEN.images, sizes, strict=False)],
        [],
    )

    def encoder(images):
        encoded.extend(each.tobytes() for each in images)
        return colours(map(np.asarray, images))

    finder = fit(spotter, photos, encoder)
    answer = finder.what_if(photos[:12], {"c0": 0})
    assert [each.size for each in answer.inputs] == sizes[:12] and (answer.after[:, 1] < 0.5).all()
    assert [each.shape[::-1] for each in finder.locate(photos[:12])["c0"]] == sizes[:12]
    del encoded[:2]  # the made-up picture by which a run knows its encoder
    assert len(encoded) == len(set(encoded)) <= len(photos)


def test_a_run_gives_the_same_edits(finder, tmp_path):
    wb.save(finder, tmp_path / "run.whybox")
    loaded, changes = wb.load(tmp_path / "run.whybox", spotter, encoder=colours), {"c0": 1}
    assert np.array_equal(*(each.what_if(UNSEEN.images, changes).inputs for each in (finder, loaded)))
    with pytest.raises(wb.WhyboxError, match="encoder="):
        wb.load(tmp_path / "run.whybox", spotter).transform(UNSEEN.images)


@pytest.mark.parametrize("seed", range(4))
def test_a_fill_owes_nothing_to_the_hole_and_stays_within_the_colours_around(seed):
    rng = np.random.default_rng(seed)
    picture = rng.uniform(0.3, 0.6, (*rng.integers(20, 70, 2), 3)).astype(np.float32)
    hole = ndimage.binary_dilation(rng.random(picture.shape[:2]) < 0.01, iterations=3)
    other, weights = np.where(hole[..., None], np.float32(1), picture), np.float32(1) - hole
    np.testing.assert_allclose(*(filled(each, hole, weights)[hole] for each in (picture, other)), atol=1e-5)
    smooth = push_pull(other, weights)
    assert 0.3 <= smooth.min() <= smooth.max() <= 0.6
    assert not softened(hole)[~hole].any()


def test_a_coarse_mask_is_drawn_to_the_pictures_edge():
    truth = np.broadcast_to(np.arange(112) < 53, (112, 112))
    picture, coarse = (
        np.repeat(truth[..., None], 3, 2).astype(np.float32),
        truth[3::7, 3::7].astype(np.float32),
    )
    assert ((enlarged(torch.tensor(coarse), 112).numpy() > 0.5) != truth).any()
    assert np.array_equal(guided(coarse[None], picture)[0] > 0.5, truth)


def test_a_control_lies_elsewhere():
    place = np.zeros((112, 112), bool)
    place[40:70, 30:60] = True
    assert not (np.roll(place, wrong_shift(place), (0, 1)) & place).any()


def test_the_pretrained_encoder_tells_a_disc_from_its_ground_whatever_the_batch():
    photos = Photographs.load(UNSEEN.images[:2])
    first, second = Encoder.of(None)._encoded(photos)
    np.testing.assert_allclose(Encoder.of(None)._encoded(photos.take(np.array([1])))[0], second, atol=0.05)
    inside = [each[1::3, 1::3].ravel() for each in UNSEEN.discs[:2]]
    likeness = second.astype(float) @ (first[inside[0]].mean(0) - first[~inside[0]].mean(0))
    assert roc_auc_score(inside[1], likeness) > 0.9


def test_half_precision_changes_the_features_little_and_the_probe_not_at_all(monkeypatch):
    monkeypatch.setattr("whybox.domains.image.parts.encoder._has_bfloat16", lambda: True)
    photos = Photographs.of(Photographs.load(UNSEEN.images[:1])).open(UNSEEN.images[:1])
    half = Encoder.of(None)
    full = Encoder(half.pretrained)
    rounded, exact = (each._encoded(photos)[0].astype(float) for each in (half, full))
    assert 0 < np.linalg.norm(rounded - exact) < 0.05 * np.linalg.norm(exact)
    for each in half, full:
        each.pooled(photos)
    np.testing.assert_array_equal(half.probe.features, full.probe.features)
