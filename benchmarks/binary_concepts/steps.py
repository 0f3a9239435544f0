"""The default with one step or term taken out at a time."""

from dataclasses import replace

from benchmarks.discovery.quality import prepared
from benchmarks.discovery.scoring import score, timed_fit
from benchmarks.discovery.tasks import CONCEPTS
from benchmarks.ledger import Ledger, data_folder
from whybox.domains.image.switches.recipe import DEFAULT

CHANGES = {
    "the default": {},
    "with information flow": {"flow": 10.0},
    "no seeds, but information flow": {"seeded": False, "flow": 50.0, "compact": 50.0},
    "no warm-up": {"warm_up": 0.0, "steps": int(DEFAULT.steps * (1 - DEFAULT.warm_up))},
    "the decoded change added, without a mask": {"masked": False},
    "no pull toward real images": {"real": 0.0, "crowd": 0.0},
    "no neighbour vote": {"crowd": 0.0},
    "no steering": {"steering": 0.0},
    "no penalties on the edit's place, direction and tone": {"local": 0.0, "one_way": 0.0, "crisp": 0.0},
}


def measure(name, change, data):
    model, train, test = prepared(name, "mlp", data)
    recipe = replace(DEFAULT, **CHANGES[change])
    finder, cost = timed_fit(model, train, 0, n_concepts=CONCEPTS[name], recipe=recipe)
    return score(finder, train, test[:500], brief=True) | cost


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for change in CHANGES:
        for name in CONCEPTS:
            ledger.run((name, change), measure, name, change, data)
