import itertools

import torch
from discovery.bars import draw, rule

import whybox as wb
from whybox.concepts.switches.losses import plateau
from whybox.training import train


def steps_taken(losses, steps=1200):
    weight = torch.nn.Linear(1, 1)
    horizon = plateau.Plateau(lambda: next(losses), 200, steps)
    return train(weight, lambda _: weight.bias.square().sum(), steps, rate=0.1, decay=True, horizon=horizon)


def test_a_fit_that_keeps_gaining_runs_in_full():
    assert steps_taken(0.9**power for power in itertools.count()) == 1200


def test_a_fit_that_stops_gaining_winds_down():
    assert steps_taken(itertools.chain([2.0], itertools.repeat(1.0))) == 700 + 1200 // 8


def test_a_discovery_ends_early_on_a_plateau_with_its_concepts_whole(monkeypatch):
    monkeypatch.setattr(plateau, "EVERY", 20)
    monkeypatch.setattr(plateau, "GAIN", 0.9)
    images, calls = draw(600)[0], []

    def counted(off, on):
        calls.append(1)
        return 0 * on.sum()

    finder = wb.ConceptDiscovery(rule, steps=400, regularizers=[counted], verbose=False, random_state=0)
    figures = wb.audit(finder.fit(images[:500]), images[500:]).figures
    assert len(calls) == 80 + 400 // 8 and figures["confirmed"] > 0.9
