from itertools import permutations, product

import numpy as np
import pytest
import torch
from scipy import ndimage, stats
from scipy.special import logit
from torch import distributions

from whybox.domains.image.switches.canvas import blur
from whybox.domains.image.switches.losses import flow, regularizers
from whybox.domains.image.switches.recipe import PAPER
from whybox.domains.image.switches.seeds.codes import best_codes
from whybox.domains.image.switches.vae import Posterior, SwitchVAE, bernoulli_kl, fold, normal_kl
from whybox.maths.patterns import class_of


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_divergences_agree_with_torch():
    mean, log_variance = torch.randn(2, 20)
    normal = distributions.Normal(mean, (log_variance / 2).exp())
    expected = distributions.kl_divergence(normal, distributions.Normal(0, 1))
    torch.testing.assert_close(normal_kl(mean, log_variance), expected)
    expected = distributions.kl_divergence(distributions.Bernoulli(logits=mean), distributions.Bernoulli(0.5))
    torch.testing.assert_close(bernoulli_kl(mean), expected)


def test_folding_gives_the_shifted_folded_normal():
    draws = fold(1.0 + 2.0 * torch.randn(5000), 0.5)
    assert stats.kstest(draws, stats.foldnorm(0.5, loc=0.5, scale=2.0).cdf).pvalue > 0.01


@pytest.mark.parametrize(("step", "temperature"), [(0, 0.4), (10_000, 0.4 / np.e), (10**6, 0.1)])
def test_relaxed_switches_follow_the_concrete_distribution(step, temperature):
    draws = Posterior(torch.full((5000,), 0.8).double(), None, None).draw_switches(step)
    expected = stats.logistic(0.8 / temperature, 1 / temperature)
    for level in (0.01, 0.5, 0.99):
        assert (draws < level).double().mean() == pytest.approx(expected.cdf(logit(level)), abs=0.02)


def test_information_flow_is_the_mutual_information_under_the_batch():
    logits, answers = torch.randn(30, 3), torch.randn(8, 5, 4).softmax(2)
    patterns, on = flow.every_pattern(3), logits.sigmoid().numpy()
    shares = np.array([np.where(each, on, 1 - on).prod(1).mean() for each in patterns.numpy()])
    joint = shares[:, None] * answers.mean(1).numpy()
    expected = stats.entropy(joint.ravel(), np.outer(joint.sum(1), joint.sum(0)).ravel())
    assert float(flow.information_flow(flow.pattern_shares(logits, patterns), answers)) == pytest.approx(
        expected, abs=1e-5
    )


def test_many_switches_use_only_the_patterns_that_occur():
    occurring = torch.randint(2, (5, 16)).float()
    patterns = flow.patterns_for(20 * occurring.repeat(10, 1) - 10)
    assert torch.equal(patterns.unique(dim=0), occurring.unique(dim=0))
    assert len(flow.patterns_for(torch.randn(500, 16))) == flow.MOST_PATTERNS


def test_regularisers_on_a_pair_worked_by_hand():
    off, on = torch.tensor([[0.0, 1.0], [0.5, 0.0]]), torch.tensor([[1.0, 0.6], [0.5, 0.0]])
    pair = off[None, None], on[None, None]
    assert float(regularizers.compact(*pair)) == pytest.approx(1.4 / 4)
    assert float(regularizers.directional(*pair)) == pytest.approx(0.4 / 4)
    assert float(regularizers.rough(*pair)) == pytest.approx(1.4 / 2 + 1.4 / 2)


def test_blur_is_a_box_filter():
    image = torch.rand(1, 7, 11)
    np.testing.assert_allclose(
        blur(image), ndimage.uniform_filter(image, (1, 3, 3), mode="nearest"), atol=1e-6
    )


def codes_of(means, count):
    return torch.tensor(best_codes(means.numpy(), count, np.random.default_rng(0))).float()


def test_planted_codes_are_recovered():
    planted = torch.tensor(
        [code for code in product((0.0, 1.0), repeat=3) if code not in ((0, 0, 0), (0, 1, 0))]
    )
    parts = torch.eye(3).repeat_interleave(10, 1) * torch.rand(30).add(0.5)
    found = codes_of(0.2 + planted @ parts + 0.01 * torch.randn(6, 30), None)
    assert any(torch.equal(found[:, order], planted) for order in permutations(range(3)))


@pytest.mark.parametrize(("classes", "count"), [(13, 4), (200, 8), (1000, 10)])
def test_planted_codes_of_many_classes_are_recovered(classes, count):
    planted = flow.every_pattern(count)[torch.randperm(2**count)[:classes]]
    parts = torch.eye(count).repeat_interleave(torch.randint(4, 30, (count,)), 1)
    parts = torch.cat([parts, torch.zeros(count, 200)], 1)
    found = codes_of(planted @ parts + 0.1 * torch.randn(classes, parts.shape[1]), None)
    assert sorted(found.T.tolist()) == sorted(planted.T.tolist())


@pytest.mark.parametrize(("count", "distinct"), [(3, 8), (7, 100), (16, 100)])
def test_classes_share_codes_only_if_the_switches_are_too_few(count, distinct):
    found = codes_of(torch.rand(100, 50), count)
    assert (found.shape, len(found.unique(dim=0))) == ((100, count), distinct)


def test_the_class_of_a_pattern_agrees_with_a_dictionary():
    rng = np.random.default_rng(0)
    patterns, switches = np.unique(rng.integers(2, size=(20, 5)), axis=0), rng.integers(2, size=(30, 4, 5))
    classes = rng.integers(7, size=len(patterns))
    known = dict(zip(map(tuple, patterns), classes, strict=True))
    expected = [[known.get(tuple(each), -1) for each in row] for row in switches]
    assert class_of(switches, patterns, classes).tolist() == expected


def test_the_published_networks_have_the_parameters_of_table_2():
    unused_heads = 2 * 8_200
    count = sum(each.numel() for each in SwitchVAE((1, 32, 32), 2, PAPER).parameters())
    assert count == 1_394_726 - unused_heads
