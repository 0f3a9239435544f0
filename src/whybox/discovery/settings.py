"""A ConceptDiscovery's arguments, checked."""

import math
from typing import Any

from whybox.concepts.switches.losses.learning import Settings
from whybox.concepts.switches.recipe import RECIPES, Recipe
from whybox.discovery.fitting import LABELLING, LEAST_IMAGES
from whybox.errors import WhyboxError, check_count, unknown
from whybox.training import device_from

MAX_CONCEPTS = 16
MAX_RUNS = 100


def plan_of(settings: dict[str, Any]) -> Settings:
    recipe, concepts, regularizers = settings["recipe"], settings["n_concepts"], settings["regularizers"]
    if not isinstance(recipe, Recipe):
        if not isinstance(recipe, str) or recipe not in RECIPES:
            raise unknown("recipe", recipe, RECIPES)
        recipe = RECIPES[recipe]
    regularizers = [regularizers] if callable(regularizers) else regularizers or []
    if not isinstance(regularizers, list | tuple) or not all(map(callable, regularizers)):
        raise WhyboxError(
            f"Expected regularizers to be a list of functions of (off, on), got {regularizers!r}."
        )
    runs, queries = check_count("n_runs", settings["n_runs"], 1, MAX_RUNS), settings["max_queries"]
    fewest = math.ceil(LEAST_IMAGES / LABELLING) * runs
    return Settings(
        recipe,
        None if concepts == "auto" else check_count('n_concepts (or "auto")', concepts, 1, MAX_CONCEPTS),
        regularizers,
        math.inf if queries is None else check_count("max_queries", queries, fewest),
        runs,
        None if settings["steps"] is None else check_count("steps", settings["steps"], 1),
        device_from(settings["device"]),
        bool(settings["verbose"]),
    )
