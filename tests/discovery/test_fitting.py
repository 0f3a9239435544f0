from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from discovery.bars import draw, quadrant
from sklearn.base import clone

import whybox as wb
from whybox.domains.image.switches.recipe import DEFAULT, PAPER

IMAGES = draw(200, graded=True)[0]


@pytest.fixture(autouse=True)
def short_stand_in(monkeypatch):
    """These tests are about how a fit runs, and not how well it learns."""
    monkeypatch.setattr("whybox.domains.image.switches.stand_in.STEPS", 40)


def fit(model=quadrant, images=IMAGES, **settings):
    usual = {"steps": 10, "n_concepts": 2, "recipe": replace(DEFAULT, batch=32), "random_state": 0}
    return wb.ConceptDiscovery(model, verbose=False, **usual).set_params(**settings).fit(images)


def edits(finder):
    found = finder.flips(IMAGES[:20]).edits
    assert np.abs(found - IMAGES[:20, None, None] / 255).max() > 0.01  # or any two fits would agree
    return found


class Counting:
    rows = 0

    def __call__(self, images):
        self.rows += len(images)
        return quadrant(images)


def test_training_takes_one_thread_and_the_model_keeps_the_callers(request):
    asked, trained = set(), set()

    def model(images):
        asked.add(torch.get_num_threads())
        return quadrant(images)

    def penalty(off, on):
        trained.add(torch.get_num_threads())
        return 0 * on.sum()

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    fit(model, regularizers=[penalty])
    assert (asked, trained, torch.get_num_threads()) == ({2}, {1}, 2)


def test_one_seed_gives_one_result_and_leaves_the_callers_generator_alone():
    state = torch.get_rng_state()
    first = fit(steps=50)
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_array_equal(edits(first), edits(clone(first).fit(IMAGES)))
    assert not np.array_equal(edits(first), edits(fit(steps=50, random_state=1)))


@pytest.mark.parametrize(("cap", "runs", "concepts"), [(100, 1, 2), (450, 1, "auto"), (3000, 2, 2)])
@pytest.mark.filterwarnings("ignore:No concept")
def test_max_queries_caps_the_calls(cap, runs, concepts):
    model = Counting()
    finder = fit(model, max_queries=cap, n_runs=runs, n_concepts=concepts)
    assert finder.provenance()["queries"] == model.rows <= cap
    assert (finder.record_.consistency is None) == (runs == 1)


def test_more_concepts_than_the_classes_need_are_given_when_asked_for():
    assert fit(n_concepts=5).transform(IMAGES).shape == (200, 5)


def test_a_regularisers_own_draws_are_seeded():
    def noisy(off, on):
        return 3000 * (torch.randn_like(on) * on).mean()

    first, second = (fit(steps=8, regularizers=[noisy]).flips(IMAGES[:4]).decoded for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_a_regulariser_gets_off_and_on_and_shapes_the_concepts():
    def change(finder):
        flips = finder.flips(IMAGES)
        sign = 1 - 2 * flips.concepts.to_numpy()[..., None, None, None]
        return (sign * (flips.decoded_edits - flips.decoded[:, None])).mean()

    brighter = fit(steps=40, regularizers=[lambda off, on: 3000 * (off - on).mean((1, 2, 3))])
    darker = fit(steps=40, regularizers=[lambda off, on: 3000 * (on - off).mean()])
    assert change(darker) < 0 < change(brighter)
    with pytest.raises(wb.WhyboxError, match="torch operations"):
        fit(regularizers=[lambda off, on: 0.5])


def test_a_fit_that_fails_midway_resumes_to_the_same_result(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("whybox.training.Checkpoint.__init__.__defaults__", (30,))
    steps = []

    def failing(off, on):
        if b"weights/" in (tmp_path / "fit").read_bytes():
            raise KeyboardInterrupt
        return 0 * on.sum()

    def counted(off, on):
        steps.append(1)
        return 0 * on.sum()

    whole, rest = Counting(), Counting()
    unbroken = fit(whole, steps=45)
    with pytest.raises(KeyboardInterrupt):
        fit(Counting(), steps=45, checkpoint=tmp_path / "fit", regularizers=[failing])
    resumed = fit(rest, steps=45, checkpoint=tmp_path / "fit", regularizers=[counted], verbose=True)
    assert len(steps) == 15
    np.testing.assert_array_equal(edits(resumed), edits(unbroken))
    assert rest.rows < whole.rows
    assert "100%" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_published_recipe_trains_through_the_model_and_leaves_it_unchanged(tmp_path, monkeypatch):
    monkeypatch.undo()
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(), torch.nn.Linear(192, 3))
    module.append(torch.nn.Softmax(1))
    images = torch.tensor(IMAGES[:60, None] / 255, dtype=torch.float32)
    small = replace(PAPER, batch=8, flow_samples=2)
    finder = fit(module, images, recipe=small, steps=2)
    without_flow = fit(module, images, recipe=replace(small, flow=0.0), steps=2)
    assert finder.record_.queries - without_flow.record_.queries == 2 * 4 * 2
    assert not np.array_equal(finder.flips(images[:4]).decoded, without_flow.flips(images[:4]).decoded)
    assert module.training
    assert all(each.grad is None and each.requires_grad for each in module.parameters())
    wb.save(finder, tmp_path / "run")
    np.testing.assert_array_equal(
        wb.load(tmp_path / "run", module).explain(images[:4]).after, finder.explain(images[:4]).after
    )
    with pytest.raises(wb.WhyboxError, match="Raise max_queries"):
        fit(module, images, recipe="paper", max_queries=1000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recipe": "paper"}, "needs the gradients"),
        ({"recipe": "papr"}, "Did you mean 'paper'"),
        ({"n_concepts": 0}, "from 1 to 16"),
        ({"n_concepts": 17}, "from 1 to 16"),
        ({"n_concepts": 2.5}, "whole number"),
        ({"max_queries": 10}, "at least 100"),
        ({"regularizers": ["compact"]}, "list of functions"),
        ({"device": "toaster"}, "Cannot use the device"),
        ({"images": IMAGES[:10]}, "at least 40 images"),
    ],
)
def test_bad_settings_are_refused_before_the_model_is_asked(settings, message):
    model = Counting()
    with pytest.raises(wb.WhyboxError, match=message):
        fit(model, **settings)
    assert model.rows == 0
