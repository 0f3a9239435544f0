"""Models that sample their answers."""

import numpy as np
import pandas as pd
import pytest

import whybox as wb
from whybox.maths.sequential import IDLE, MATTERS, Estimate, verdicts
from whybox.maths.shrinkage import shrunk

NAMES = ["strong", "weak", "idle", "spare"]
X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(60, 4)), columns=NAMES)
SLOPES = np.array([0.7, 0.1, 0, 0])
pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


@pytest.fixture
def scm():
    rng = np.random.default_rng(0)

    def judge(rows):
        return 1 * (rng.random(len(rows)) < 0.1 + rows.to_numpy() @ SLOPES)

    return wb.ConceptSCM(judge, random_state=0).fit(X, {name: f"{name} == 1" for name in NAMES})


def test_asking_stops_when_a_concept_is_settled(scm):
    found = scm.effects(X).query("`class` == 1 and kind == 'total'")
    assert found["verdict"].tolist() == [MATTERS, MATTERS, IDLE, IDLE]
    assert ((found["lower"] <= SLOPES) & (found["upper"] >= SLOPES)).all()
    assert found["calls"].iloc[0] < found["calls"].iloc[1:].min()


def test_noise_is_no_reason(scm):
    cases = scm.explain(X[:30])
    changed = [name for each in cases if each.fewest_changes for name in each.fewest_changes.changes]
    assert changed.count("strong") > 20 and {"idle", "spare"}.isdisjoint(changed)
    lines = cases.to_frame().query("concept in ['idle', 'spare']")
    assert lines["unclear"].mean() > 0.95 and (lines["mean_of"] > 1).all()


def test_stopping_at_will_makes_few_false_discoveries():
    rng, counts, alarms = np.random.default_rng(0), np.arange(40, 2001, 40), 0
    for draws in rng.integers(2, size=(100, 2000)) - rng.integers(2, size=(100, 2000)):
        moments = np.array([np.cumsum(draws**power)[counts - 1] / counts for power in (1, 2)] + [counts])
        looks = [Estimate.of(*each[:, None], noise=0.5) for each in moments.T]
        alarms += verdicts([max(looks, key=lambda each: each.mean[0] ** 2 / each.variance[0])])[0] == [
            MATTERS
        ]
    assert alarms <= 5


def test_pooling_brings_sparse_changes_nearer_the_truth():
    rng = np.random.default_rng(0)
    truth = (rng.random((300, 1)) < 0.1) * 0.8
    seen = truth + rng.normal(0, 0.15, truth.shape)
    found, doubt = shrunk(seen, np.full(300, 0.15**2), np.zeros(300, int))
    assert np.mean((found - truth) ** 2) < 0.15**2 / 3 and found[truth > 0].mean() > 0.7
    assert doubt.mean() == pytest.approx(np.mean((found - truth) ** 2), rel=0.6)
