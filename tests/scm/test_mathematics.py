"""Formulas against simulation, or against a library."""

import numpy as np
import pytest
import torch
from scipy.special import expit, logit, softmax
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from whybox.causal.discrete.mechanisms import fit_mechanism
from whybox.causal.discrete.outcome import fit_outcome
from whybox.causal.discrete.propagation import propagate, thin
from whybox.causal.published.diconstruct import DiConStruct, Layout
from whybox.maths.additive import Sample
from whybox.maths.gumbel import same_rank, transition
from whybox.maths.independence import dependence
from whybox.maths.regression import multinomial
from whybox.scm.sampling import sample_rows
from whybox.supervised.imputation import Imputer
from whybox.supervised.reliability import separation


def sample_of(codes):
    return Sample(
        np.arange(len(codes)), codes.astype(np.int8), np.zeros((len(codes), 0)), np.ones(len(codes))
    )


@pytest.mark.parametrize("values", [2, 3, 5])
def test_transition_equals_simulated_gumbel_noise(values):
    rng = np.random.default_rng(values)
    p, q = rng.dirichlet(np.full(values, 3.0), size=2)
    noise = rng.gumbel(size=(400_000, values))
    was, becomes = (np.log(p) + noise).argmax(axis=1), (np.log(q) + noise).argmax(axis=1)
    simulated = [
        np.bincount(becomes[was == seen], minlength=values) / np.sum(was == seen) for seen in range(values)
    ]
    exact = transition(np.tile(p, (values, 1, 1)), np.tile(q, (values, 1, 1)), np.arange(values))[:, 0]
    np.testing.assert_allclose(exact, simulated, atol=0.012)


@pytest.mark.parametrize("seed", range(20))
def test_transition_carries_p_to_q_and_is_idle_when_they_agree(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(2, 9)
    p, q = (np.tile(each, (values, 1, 1)) for each in rng.dirichlet(np.full(values, 0.5), size=2))
    np.testing.assert_allclose(p[0, 0] @ transition(p, q, np.arange(values))[:, 0], q[0, 0], atol=1e-9)
    np.testing.assert_allclose(transition(p, p, np.arange(values))[:, 0], np.eye(values), atol=1e-9)


def test_same_rank_has_the_new_distribution_and_keeps_order():
    rng, p, q = np.random.default_rng(0), [0.5, 0.3, 0.2], [0.1, 0.3, 0.6]
    seen = rng.choice(3, 50_000, p=p)
    moved = same_rank(np.tile(p, (len(seen), 1)), np.tile(q, (len(seen), 1)), seen, rng.random(len(seen)))
    np.testing.assert_allclose(np.bincount(moved) / len(seen), q, atol=0.01)
    assert (moved >= seen).all()


def test_multinomial_equals_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3))
    y = (x @ rng.normal(size=(3, 4)) + rng.gumbel(size=(2000, 4))).argmax(axis=1)
    design = np.column_stack([np.ones(2000), x])
    ours = softmax(design @ multinomial(design, np.eye(4)[y], np.full(4, 1e-6)), axis=1)
    np.testing.assert_allclose(
        ours, LogisticRegression(C=1e8, tol=1e-9).fit(x, y).predict_proba(x), atol=1e-3
    )


def test_a_chain_can_be_solved_on_paper():
    # P(b = 1) is 0.2 without a and 0.8 with it, and c copies b nine times in ten.
    rows = [
        [a, b, c]
        for a in (0, 1)
        for b in (0, 1)
        for c in (0, 1)
        for _ in range((4 if a == b else 1) * (900 if b == c else 100))
    ]
    samples, sizes = [sample_of(np.array(rows))], np.array([2, 2, 2])
    mechanisms = [fit_mechanism(1, [0], sizes, samples), fit_mechanism(2, [1], sizes, samples)]
    zeros, do = np.zeros((1, 3), np.int8), np.array([[1, -1, -1]], np.int8)
    branches = propagate(mechanisms, zeros, do, np.zeros((1, 0)), np.zeros(1, np.uint64), 1)
    found = dict(zip(map(tuple, branches.codes.tolist()), branches.weights[:, 0], strict=True))
    expected = {(1, 0, 0): 0.2 / 0.8, (1, 1, 0): 0.75 * 0.1 / 0.9, (1, 1, 1): 0.75 * 0.8 / 0.9}
    assert found == pytest.approx(expected, abs=1e-3)


def test_thinning_is_unbiased_and_bounded():
    rng, sources = np.random.default_rng(0), 3000
    chance, source = np.tile(rng.dirichlet(np.full(100, 0.3)), sources), np.repeat(np.arange(sources), 100)
    kept, factor = thin(source, chance, rng.random(sources), 16)
    assert np.bincount(source[kept]).max() <= 17
    np.testing.assert_allclose(np.bincount(source[kept], chance[kept] * factor), 1, atol=1e-6)
    np.testing.assert_allclose(
        np.bincount(kept % 100, chance[kept] * factor, 100) / sources, chance[:100], atol=0.003
    )


def test_the_outcome_finds_one_planted_pair_and_no_other():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(3000, 5))
    target = codes[:, 0] - 2.0 * codes[:, 1] * codes[:, 3]
    noisy = (target + rng.normal(0, 0.5, 3000))[:, None] * [-1, 1]
    outcome = fit_outcome(list(range(5)), np.full(5, 2), [sample_of(codes)], noisy)
    assert [term for term in outcome.terms if len(term) == 2] == [[1, 3]]
    np.testing.assert_allclose(outcome(codes, np.zeros((3000, 0)))[:, 0, 1], target, atol=0.12)


def test_filling_in_keeps_a_dependence_that_the_classifier_cannot_see():
    rng = np.random.default_rng(0)
    first = rng.integers(2, size=6000)
    codes = np.column_stack([first, rng.random(6000) < expit(2 * first - 1)]).astype(np.int8)
    codes[1500:], codes[1000:1500, 0] = -1, -1
    imputer = Imputer(codes, np.array([2, 2]), np.zeros((6000, 2, 2)), np.zeros((6000, 0)), selected=False)
    a, b = imputer.fill(np.ones(6000), rng)[1000:].T
    assert logit(b[a == 1].mean()) - logit(b[a == 0].mean()) == pytest.approx(2, abs=0.35)


def test_a_sample_keeps_the_labels_and_stands_for_all_rows():
    codes = np.full((200_000, 2), -1, np.int8)
    codes[:300] = 1
    rows, chance = sample_rows(codes, 10_000, np.random.default_rng(0))
    assert np.isin(np.arange(300), rows).all()
    assert len(rows) == pytest.approx(10_000, rel=0.05)
    assert np.sum(1 / chance) == pytest.approx(200_000, rel=0.05)


def test_figures_equal_the_libraries():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    score = (truth + rng.normal(size=500)).round(1)
    assert separation(score, truth == 1)[0] == pytest.approx(roc_auc_score(truth, score))
    codes = np.column_stack([truth, rng.integers(3, size=500)])
    counts = np.histogram2d(*codes.T, bins=(2, 3))[0]
    assert dependence(codes, 0, 1)[0] == pytest.approx(chi2_contingency(counts).pvalue)


def test_diconstruct_is_the_published_equation():
    module = DiConStruct(
        Layout(3, [2, 2, 2], [[], [0], [0, 1]], [0, 1, 2], 1, 2, local=False, local_score=False)
    )
    with torch.no_grad():
        module.biases.copy_(torch.tensor([0.1, -0.2, 0.3]))
        module.edges.copy_(torch.tensor([[1.5, -0.7, 0.4]]))
        u = module.abduct(torch.ones(1, 3))
        plain = module.predict(u, torch.zeros(1, 2))[-1].item()
        forced = module.predict(u, torch.zeros(1, 2), torch.tensor([[1, -1]]), 0.01)[-1].item()

    def score(first):
        return 0.3 - 0.7 * first + 0.4 * (-0.2 + u[1].item() + 1.5 * first)

    assert plain == pytest.approx(score(0.1 + u[0].item()), abs=1e-5)
    assert forced == pytest.approx(score(logit(0.99)), abs=1e-5)


def test_each_independence_loss_trains_only_its_own_side():
    module = DiConStruct(
        Layout(3, [2, 3, 2], [[], [], [0, 1]], [0, 1, 2], 1, 2, local=True, local_score=True)
    )
    for turn, side in enumerate(("exogenous", "discriminator")):
        module.zero_grad()
        module.independence_losses(module.abduct(torch.randn(32, 3)))[turn].backward()
        assert {name.split(".")[0] for name, each in module.named_parameters() if each.grad is not None} == {
            side
        }
