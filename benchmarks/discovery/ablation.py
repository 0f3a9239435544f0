"""The default with one step or constant taken out at a time, on the letters: the hardest grey task."""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

from benchmarks.discovery.quality import prepared
from benchmarks.discovery.scoring import score, timed_fit
from benchmarks.ledger import Ledger, data_folder
from whybox.domains.image.switches.recipe import DEFAULT

# A key with a dot in it is a name in whybox.domains.image.switches, and any other a field of the recipe.
CHANGES = {
    "the default": {},
    "no neighbour vote": {"crowd": 0.0},
    "no jitter": {"losses.guide.jitter": lambda edits, _: edits},
    "the stand-in never sees an edit": {"losses.guide.ASKED": 0},
    "all flips drawn alike": {"losses.guide.UNCLAIMED": 1e3},
    "forest: the default": {},
    "forest: the stand-in never sees an edit": {"losses.guide.ASKED": 0},
}


def measure(change, data):
    task, kind, count = ("digits", "forest", 2) if change.startswith("forest") else ("letters", "cnn", 3)
    model, train, test = prepared(task, kind, data)
    constants = {name: value for name, value in CHANGES[change].items() if "." in name}
    recipe = replace(DEFAULT, **{name: value for name, value in CHANGES[change].items() if "." not in name})
    with ExitStack() as patches:
        for name, value in constants.items():
            patches.enter_context(patch(f"whybox.domains.image.switches.{name}", value))
        finder, cost = timed_fit(model, train, 0, n_concepts=count, recipe=recipe)
    figures = score(finder, train, test, brief=True) | cost
    del figures["transitions"]
    return figures


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for change in CHANGES:
        ledger.run((change,), measure, change, data)
