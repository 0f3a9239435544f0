"""Discovering binary concepts in an image classifier."""

from whybox.discovery.explainer import ConceptDiscovery
from whybox.domains.image.switches.recipe import Recipe

__all__ = ["ConceptDiscovery", "Recipe"]
