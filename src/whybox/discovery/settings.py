"""Check a `ConceptDiscovery`'s arguments, and find the method that they name."""

import math
from typing import Any

from whybox.blackbox import BlackBox
from whybox.core.candidates import Propose, Settings
from whybox.core.domain import Domain
from whybox.discovery.fitting import FEWEST_INPUTS, LABELLING
from whybox.domains.image.switches.recipe import DEFAULT, RECIPES, Recipe
from whybox.domains.registry import KINDS, alternatives, domain_for, kind_of
from whybox.errors import WhyboxError, check_count, unknown
from whybox.lazy import device_from

MAX_CONCEPTS = 16
MAX_RUNS = 100


def kind_for(X: Any, recipe: str | Recipe) -> tuple[type[Domain], Propose]:
    """The domain of these inputs, which the recipe may decide, and what proposes their concepts."""
    domain, name = domain_for(X), "default" if isinstance(recipe, Recipe) else recipe
    kind = next((each for each in alternatives(domain) if name in each.proposers), kind_of(domain))
    if not kind.proposers:
        raise WhyboxError(f"Expected a table, images or texts to discover concepts in, got {domain.noun}s.")
    if name not in kind.proposers and kind.instead_of:
        needed = next(iter(kind.proposers))
        raise WhyboxError(f'These images differ in size, so they are not aligned. Use recipe="{needed}".')
    if name not in kind.proposers:
        raise unknown(f"recipe for {domain.noun}s:", name, kind.proposers)
    return kind.domain, kind.proposers[name]


def checked(settings: dict[str, Any]) -> Settings:
    recipe, concepts, regularizers = settings["recipe"], settings["n_concepts"], settings["regularizers"]
    if not isinstance(recipe, Recipe):
        names = dict.fromkeys(name for kind in KINDS for name in kind.proposers)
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
    if queries is None and (box := BlackBox.wrap(settings["model"])).metered:
        queries = max(int(box.affordable), fewest)  # the other half is for retries, the audit and the report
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
