"""The published objective on the small networks: readings of its open values, and the paper's ablations."""

from dataclasses import replace

import torch

from benchmarks.binary_concepts.pictures import draw_gallery
from benchmarks.binary_concepts.setting import RECIPES, small, small_setting
from benchmarks.discovery.scoring import score, timed_fit
from benchmarks.discovery.tasks import CONCEPTS
from benchmarks.ledger import Ledger, data_folder
from whybox.domains.image.switches.losses.flow import every_pattern, information_flow, pattern_shares

SEEDS = {"digits": 10, "letters": 3, "clothes": 3}
ABLATIONS = {
    "as published": {},
    "the prior for p*": {"flow_prior": "independent"},
    "no causal term": {"flow": 0.0},
    "no regularisers": {"compact": 0.0, "directional": 0.0},
    "plain normal": {"fold_variants": False, "fold_global": False},
}
READINGS = {
    "digits": {
        "L2, half as heavy": {"reconstruction": 1.0},
        "L2, twice as heavy": {"reconstruction": 4.0},
        "Bernoulli likelihood": {"likelihood": "bernoulli", "reconstruction": 1.0},
    },
    "clothes": {"λ₃ = 100": {"compact": 100.0}},
}


@torch.no_grad()
def estimated_flow(finder, box, images, samples=100):
    """The information flow as the fit estimated it: under p*, or under the prior."""
    vae = finder._fitted.found.generator.vae
    logits, patterns = vae.encode(images).logits, every_pattern(vae.switches)
    shares = pattern_shares(logits * (vae.recipe.flow_prior == "batch"), patterns)
    normal = torch.randn(len(patterns) * samples, vae.variants, generator=torch.Generator().manual_seed(0))
    answers = box.predict_proba(vae.decode(patterns.repeat_interleave(samples, 0), normal).sigmoid())
    return float(information_flow(shares, torch.tensor(answers).float().view(len(patterns), samples, -1)))


def measure(name, change, seed, data):
    box, train, test = small_setting(name, data)
    recipe = replace(small(RECIPES[name]), **(ABLATIONS | READINGS.get(name, {}))[change])
    finder, cost = timed_fit(box, train, seed, n_concepts=CONCEPTS[name], recipe=recipe)
    if seed == 0 and change in ("as published", "no regularisers"):
        draw_gallery(finder, test, f"small-{name}-{change.replace(' ', '-')}")
    figures = score(finder, train, test, brief=True)
    return figures | {"flow": estimated_flow(finder, box, test), "seconds": cost["seconds"]}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name, changes in READINGS.items():
        for change in ["as published", *changes]:
            ledger.run((name, change, 0), measure, name, change, 0, data)
    for name, seeds in SEEDS.items():
        for seed in range(seeds):
            for change in ABLATIONS:
                ledger.run((name, change, seed), measure, name, change, seed, data)
