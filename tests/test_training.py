"""Checkpoints, and fits that share a process with other fits and with the user's own draws."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from discovery.bars import draw, rule
from scipy.special import expit

import whybox as wb
from whybox.randomness import forked, seeded, torch_rng
from whybox.training import Checkpoint, train

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr("whybox.supervised.ensemble.STEPS", 50)
    monkeypatch.setattr("whybox.domains.image.switches.stand_in.STEPS", 40)


def walk(checkpoint=None, fail_at=None):
    """Walk a bias noisily toward 5, with a held-out loss that is lowest at 2. Return it, and the steps."""

    def loss(step):
        if step == fail_at:
            raise KeyboardInterrupt
        return (module.bias - 5 + torch.randn(1, generator=torch_rng())).square().sum()

    def validate():
        return (module.bias - 2 + 0.01 * torch.randn(1, generator=torch_rng())).abs().item()

    with seeded(0):
        with forked():
            module = torch.nn.Linear(1, 1)
        steps = train(module, loss, 200, rate=0.05, validate=validate, every=5, checkpoint=checkpoint)
    return module.bias.item(), steps


@pytest.mark.parametrize("fail_at", [3, 12, 55, None])
def test_a_resumed_fit_keeps_its_best_weights_and_its_patience(tmp_path, fail_at):
    bias, steps = walk()
    assert bias == pytest.approx(2, abs=0.15) and 55 < steps < 200
    checkpoint = Checkpoint(tmp_path / "fit", "key", every=10)
    if fail_at is None:
        walk(checkpoint)
    else:
        with pytest.raises(KeyboardInterrupt):
            walk(checkpoint, fail_at)
    assert walk(checkpoint) == (bias, steps)


def named(on_call):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 2)), columns=["x", "y"])
    labels = pd.DataFrame({"high": X["x"] + rng.normal(size=150) > 0})

    def model(rows):
        on_call()
        return expit(rows["x"] - rows["y"]).to_numpy()

    return wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0).fit(X, labels[:90]).predict_proba(X)


def discovered(on_call):
    images = draw(60)[0]

    def model(batch):
        on_call()
        return rule(batch)

    finder = wb.ConceptDiscovery(model, n_concepts=2, steps=5, verbose=False, random_state=0).fit(images)
    return finder.flips(images[:4]).decoded


@pytest.mark.parametrize("fit", [named, discovered])
def test_fits_in_two_threads_equal_a_fit_alone_and_leave_the_global_generator(fit):
    alone = fit(lambda: None)
    meeting, met = threading.Barrier(2), threading.Event()

    def meet():
        if not met.is_set():
            meeting.wait(timeout=60)  # both fits are under way, so neither may be waiting for the other
            met.set()

    before = torch.manual_seed(1).get_state()
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(fit, [meet, meet]):
            np.testing.assert_allclose(result, alone, atol=1e-6)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_model_may_seed_draw_and_fit_inside_a_fit():
    drawn, inner = set(), []

    def busy():
        torch.manual_seed(7)
        drawn.add(torch.rand(1).item())
        if not inner:
            inner.append(named(lambda: None))

    np.testing.assert_array_equal(named(busy), inner[0])
    assert drawn == {torch.rand(1, generator=torch.Generator().manual_seed(7)).item()}
