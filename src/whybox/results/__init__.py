"""Frozen values that explainers return, and their sentences."""

from whybox.results.explanations import Explanation, Explanations
from whybox.results.images import Flips, Transitions, Variants
from whybox.results.what_if import BLACK_BOX, EFFECT_COLUMNS, SURROGATE, WhatIf

__all__ = [
    "BLACK_BOX",
    "EFFECT_COLUMNS",
    "SURROGATE",
    "Explanation",
    "Explanations",
    "Flips",
    "Transitions",
    "Variants",
    "WhatIf",
]
