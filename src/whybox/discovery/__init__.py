"""Discovering binary concepts in an image classifier."""

from whybox.discovery.explainer import ConceptDiscovery
from whybox.discovery.recipe import Recipe

__all__ = ["ConceptDiscovery", "Recipe"]
