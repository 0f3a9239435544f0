"""Controls and blanks for aligned images, and the warning for those that are not aligned."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import whybox as wb
from whybox.domains.image.aligned import AlignedImages
from whybox.samples import load_digits


def test_the_fewest_removals_are_those_of_the_rule(bars):
    images, truth, finder = bars
    found, both = finder.decisive(images), (truth["A"] & truth["B"]).to_numpy(bool)
    needed = 1 * both + truth["C"].to_numpy()
    assert np.mean(found.counts == (needed > 0)) > 0.95
    assert np.mean(found.removed.sum(axis=1)[found.counts] == needed[found.counts]) > 0.95
    assert np.mean(found.kept.sum(axis=1)[needed > 0] == 2 - truth["C"][needed > 0]) > 0.9
    assert not found.keeps[needed == 0].any() and found.control_changed.mean() < 0.05


def test_a_removal_that_leaves_less_than_any_real_image_is_no_reason(bars):
    images, truth, finder = bars
    images = images[(truth["C"] == 1) & (truth.sum(axis=1) == 1)]
    assert all(each.reasons for each in finder.explain(images))  # real images may have no bar at all
    fuller = wb.ConceptDiscovery(finder.model)._adopt(
        replace(finder._fit, found=replace(finder._fit.found, least_ink=1.0)), finder.blackbox_
    )
    assert all("a blank image gets" in str(each) and not each.reasons for each in fuller.explain(images))
    audit = wb.audit(fuller, images)
    assert audit.figures["to_blank"] == 1 and "blank-class" in {each.code for each in audit.findings}


def test_the_default_recipe_names_the_one_for_photographs_before_any_query():
    def model(images):
        raise KeyboardInterrupt

    scenes = gaussian_filter(np.random.default_rng(0).random((60, 64, 64, 3)), (0, 4, 4, 0))
    with pytest.warns(wb.WhyboxWarning, match='recipe="photos"'), pytest.raises(KeyboardInterrupt):
        wb.ConceptDiscovery(model).fit(scenes)


def test_aligned_images_and_noise_get_no_such_warning(bars):
    for images in (load_digits()[0], bars[0], np.random.default_rng(0).random((50, 16, 16))):
        domain = AlignedImages.of(AlignedImages.load(images))
        assert not domain.misfit(domain.open(images))
