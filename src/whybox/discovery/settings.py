"""Check a `ConceptDiscovery`'s arguments, and find the method that they name."""

import math
from typing import Any

from whybox.core.candidates import Propose
from whybox.core.domain import Domain
from whybox.discovery.fitting import FEWEST_INPUTS, LABELLING
from whybox.domains import domain_for
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.parts.proposing import propose_parts
from whybox.domains.image.photos import Photographs
from whybox.domains.image.switches.fitting import propose_switches
from whybox.domains.image.switches.losses.learning import Settings
from whybox.domains.image.switches.recipe import DEFAULT, RECIPES, Recipe
from whybox.domains.table import Tables
from whybox.domains.table.mining.with_text import propose_for_table
from whybox.domains.text import Text
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.errors import WhyboxError, check_count, unknown
from whybox.training import device_from

MAX_CONCEPTS = 16
MAX_RUNS = 100


METHODS: dict[tuple[type[Domain], str], Propose] = {
    **{(AlignedImages, name): propose_switches for name in RECIPES},
    (Photographs, "photos"): propose_parts,
    (Tables, "default"): propose_for_table,
    (Text, "default"): propose_phrases,
}
"""What proposes concepts, for each kind of input and name of a recipe."""


def kind_for(X: Any, recipe: str | Recipe) -> type[Domain]:
    """The kind of input. Images are photographs if the recipe says so."""
    kind = domain_for(X)
    if kind is Photographs and recipe != "photos":
        raise WhyboxError('These images differ in size, so they are not aligned. Use recipe="photos".')
    return Photographs if kind is AlignedImages and recipe == "photos" else kind


def method_for(kind: type[Domain], recipe: str | Recipe) -> Propose:
    name, own = (
        "default" if isinstance(recipe, Recipe) else recipe,
        [r for each, r in METHODS if each is kind],
    )
    if not own:
        raise WhyboxError(f"Expected a table, images or texts to discover concepts in, got {kind.noun}s.")
    if name not in own:
        raise unknown(f"recipe for {kind.noun}s:", name, own)
    return METHODS[kind, name]


def checked(settings: dict[str, Any]) -> Settings:
    recipe, concepts, regularizers = settings["recipe"], settings["n_concepts"], settings["regularizers"]
    if not isinstance(recipe, Recipe):
        names = dict.fromkeys(name for _, name in METHODS)
        if not isinstance(recipe, str) or recipe not in names:
            raise unknown("recipe", recipe, names)
        recipe = RECIPES.get(recipe, DEFAULT)
    regularizers = [regularizers] if callable(regularizers) else regularizers or []
    if not isinstance(regularizers, list | tuple) or not all(map(callable, regularizers)):
        raise WhyboxError(
            f"Expected regularizers to be a list of functions of (off, on), got {regularizers!r}."
        )
    runs, queries = check_count("n_runs", settings["n_runs"], 1, MAX_RUNS), settings["max_queries"]
    fewest = math.ceil(FEWEST_INPUTS / LABELLING) * runs
    return Settings(
        recipe,
        None if concepts == "auto" else check_count('n_concepts (or "auto")', concepts, 1, MAX_CONCEPTS),
        regularizers,
        math.inf if queries is None else check_count("max_queries", queries, fewest),
        runs,
        None if settings["steps"] is None else check_count("steps", settings["steps"], 1),
        device_from(settings["device"]),
        bool(settings["verbose"]),
        settings["constraints"],
    )
