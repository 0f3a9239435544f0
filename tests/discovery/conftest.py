import pytest
from discovery.bars import draw, quadrant, rule

import whybox as wb


@pytest.fixture(scope="session")
def bars():
    """Images, what each truly has, and a fit to the model (A and B) or C."""
    images, truth = draw(700)
    finder = wb.ConceptDiscovery(rule, steps=250, verbose=False, random_state=0).fit(images[:500])
    return images[500:], truth[500:].reset_index(drop=True), finder


@pytest.fixture(scope="session")
def strokes():
    """Parts of any strength, so that no window has two plain levels, and four classes made of two of them."""
    images, truth = draw(800, graded=True)
    finder = wb.ConceptDiscovery(quadrant, steps=300, verbose=False, random_state=0).fit(images[:600])
    return images[600:], truth[600:].reset_index(drop=True), finder
