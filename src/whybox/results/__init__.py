"""Frozen values that explainers return, and their sentences."""

from whybox.results.audit import SEVERITIES, Audit, Check, Finding
from whybox.results.explanations import Explanation, Explanations
from whybox.results.images import Flips, Transitions, Variants
from whybox.results.what_if import BLACK_BOX, EFFECT_COLUMNS, SURROGATE, WhatIf

__all__ = [
    "BLACK_BOX",
    "EFFECT_COLUMNS",
    "SEVERITIES",
    "SURROGATE",
    "Audit",
    "Check",
    "Explanation",
    "Explanations",
    "Finding",
    "Flips",
    "Transitions",
    "Variants",
    "WhatIf",
]
