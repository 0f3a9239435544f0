"""Discovering binary concepts in an image classifier."""

from whybox.concepts.switches.recipe import Recipe
from whybox.discovery.explainer import ConceptDiscovery

__all__ = ["ConceptDiscovery", "Recipe"]
