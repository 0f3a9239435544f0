"""The manual's tables of the published recipe, and of the default's steps."""

from benchmarks.discovery.tables import FIGURES, TITLES, cells_of
from benchmarks.ledger import commits, stored


def full():
    yield "Task and recipe", "TTE", *TITLES, "Minutes"
    for name in ("digits", "letters", "clothes"):
        table = stored(f"binary_concepts/full-{name}")
        recipes = {"published": table["published"] | table["published figures"], "default": table["default"]}
        for recipe, run in recipes.items():
            yield f"{name}, {recipe}", *cells_of(run, ("tte", *FIGURES)), f"{run['seconds'] / 60:.1f}"


def commit():
    return commits(
        "binary_concepts/full-digits",
        "binary_concepts/full-letters",
        "binary_concepts/full-clothes",
        "binary_concepts/ablations",
    )


def steps_commit():
    return commits("binary_concepts/steps")
