"""A seeded draw from the benchmark's routes: each table format, family and awkward column at least once."""

import numpy as np
import pytest

from benchmarks.models.agreement import FORMATS, measure
from benchmarks.models.families import AWKWARD, FAMILIES
from benchmarks.models.tables import holds

RNG = np.random.default_rng(0)


def spread(options):
    return np.resize(RNG.permutation(list(options)), len(FORMATS)).tolist()


DRAWN = [
    (family, str(RNG.choice(list(FAMILIES[family][1]))), format, awkward)
    for family, format, awkward in zip(spread(FAMILIES), FORMATS, spread(AWKWARD), strict=True)
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("route", DRAWN, ids=" ".join)
def test_before_and_decision_are_the_models_own(route):
    figures = measure(*route)
    assert holds(figures), figures
