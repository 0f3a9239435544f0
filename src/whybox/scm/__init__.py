"""Explanations in named concepts, through a structural causal model."""

from whybox.scm.explainer import ConceptSCM

__all__ = ["ConceptSCM"]
