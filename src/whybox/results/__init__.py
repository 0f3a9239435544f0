"""Frozen values that explainers return, and their sentences."""

from whybox.results.audit import SEVERITIES, Audit, Check, Finding
from whybox.results.decisive import Decisive
from whybox.results.drivers import Drivers
from whybox.results.explanations import Explanation, Explanations
from whybox.results.images import FitRecord, Flips, Ignored, Transitions, Variants
from whybox.results.named import NamedParts, Proposal
from whybox.results.reasons import REASON_COLUMNS, Reasons
from whybox.results.recourse import Recourse
from whybox.results.sentences import Alternative, Change
from whybox.results.what_if import BLACK_BOX, EFFECT_COLUMNS, SURROGATE, WhatIf
from whybox.results.why import Why

__all__ = [
    "BLACK_BOX",
    "EFFECT_COLUMNS",
    "REASON_COLUMNS",
    "SEVERITIES",
    "SURROGATE",
    "Alternative",
    "Audit",
    "Change",
    "Check",
    "Decisive",
    "Drivers",
    "Explanation",
    "Explanations",
    "Finding",
    "FitRecord",
    "Flips",
    "Ignored",
    "NamedParts",
    "Proposal",
    "Reasons",
    "Recourse",
    "Transitions",
    "Variants",
    "WhatIf",
    "Why",
]
