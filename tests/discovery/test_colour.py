import numpy as np
import torch

import whybox as wb
from whybox.discovery import Recipe
from whybox.domains.image.switches.canvas import Canvas
from whybox.domains.image.switches.naming import place
from whybox.domains.image.switches.seeds.cues import marks
from whybox.domains.image.switches.texture import Textures

RADIUS = np.hypot(*(np.indices((20, 20)) - 9.5))


def discs(count, seed=0):
    """A disc of any shade from red to blue, with grain, in a noisy frame."""
    rng = np.random.default_rng(seed)
    images, red = rng.uniform(0.75, 0.9, (count, 20, 20, 3)), rng.beta(0.8, 0.8, count)
    colour = np.stack([0.2 + 0.5 * red, np.full(count, 0.2), 0.7 - 0.5 * red], 1)
    images[:, RADIUS < 6] = colour[:, None] + rng.uniform(-0.15, 0.15, (count, (RADIUS < 6).sum(), 1))
    return (images * 255).round().astype(np.uint8)


def is_red(images):
    inside = images[:, RADIUS < 6].mean(1)
    return np.eye(2)[(inside[:, 0] > inside[:, 2]).astype(int)]


def test_a_colour_edit_works_keeps_real_grain_and_survives_saving(tmp_path):
    images = discs(500)
    recipe = Recipe(batch=48)
    finder = wb.ConceptDiscovery(is_red, recipe=recipe, steps=200, verbose=False, random_state=0)
    finder.fit(images[:400])
    flips = finder.flips(images[400:])
    assert (flips.after[:, 0].argmax(1) != flips.before.argmax(1)).mean() > 0.85
    change = np.abs(flips.edits[:, 0] - flips.images)
    assert change[..., RADIUS > 8].mean() < 0.05 * change[..., RADIUS < 6].mean()
    grain = [each[:, 1][:, RADIUS < 4].std(1).mean() for each in (flips.images, flips.edits[:, 0])]
    assert grain[1] > 0.6 * grain[0]
    wb.save(finder, tmp_path / "run.whybox")
    loaded = wb.load(tmp_path / "run.whybox", is_red)
    np.testing.assert_array_equal(loaded.flips(images[400:]).edits, flips.edits)


def test_a_patchwork_takes_each_part_from_the_likest_donor_with_the_wanted_switches():
    pixels = np.zeros((3, 3, 24, 24), np.uint8)
    pixels[0, :, :12], pixels[1, :, 12:], pixels[2] = 200, 200, 190
    donors = Textures(pixels, np.array([[1], [1], [0]]))
    canvas = Canvas((3, 24, 24), (3, 24, 24), 0.0, 1.0)
    built = donors.patchwork(canvas, torch.full((2, 3, 24, 24), 0.74), np.array([[1], [0]])) * 255
    np.testing.assert_allclose(built[0][:, [0, 5, 18, 23]], 200, atol=1)
    np.testing.assert_allclose(built[1], 190, atol=1)


def test_another_stain_on_some_images_is_a_tint_and_not_a_mark():
    images = 0.3 + 0.1 * torch.rand(300, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    images[:30, 2] += 0.2
    (cue,) = marks(images)
    assert cue.present.nonzero()[:, 0].tolist() == list(range(30)) and not cue.region.any()
    np.testing.assert_allclose(cue.offset.flatten(), [0, 0, 0.2], atol=0.01)


def test_a_ring_is_told_from_a_disc():
    ring, disc = (torch.tensor(each).float() for each in ((RADIUS > 4) & (RADIUS < 7), RADIUS < 7))
    assert (place(ring), place(disc)) == ("around the centre", "centre")
