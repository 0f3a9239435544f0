"""Explain a black-box model in human concepts, and check each explanation against the model.

Names are imported on first use, so that the command line starts without torch.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from whybox.errors import WhyboxError as WhyboxError
from whybox.errors import WhyboxWarning as WhyboxWarning

if TYPE_CHECKING:
    from whybox.blackbox import BlackBox as BlackBox
    from whybox.checks import audit as audit
    from whybox.core.declared import Concept as Concept
    from whybox.core.declared import Constraints as Constraints
    from whybox.discovery import ConceptDiscovery as ConceptDiscovery
    from whybox.explainer.comparison import compare as compare
    from whybox.explainer.comparison import compare_cases as compare_cases
    from whybox.maths.graph import SCORE as SCORE
    from whybox.plots import plot as plot
    from whybox.reporting import report as report
    from whybox.results import Audit as Audit
    from whybox.results import Decisive as Decisive
    from whybox.results import Explanation as Explanation
    from whybox.results import Explanations as Explanations
    from whybox.results import Finding as Finding
    from whybox.results import Proposal as Proposal
    from whybox.results import Recourse as Recourse
    from whybox.results import WhatIf as WhatIf
    from whybox.samples import evaluate as evaluate
    from whybox.scm import ConceptSCM as ConceptSCM
    from whybox.storage import load as load
    from whybox.storage import save as save
    from whybox.structure import learn_graph as learn_graph
    from whybox.workflows.matching import match_concepts as match_concepts
    from whybox.workflows.proposals import propose as propose

__version__ = version("whybox")

_HOMES = {
    "Audit": "results",
    "BlackBox": "blackbox",
    "Concept": "core.declared",
    "ConceptDiscovery": "discovery",
    "ConceptSCM": "scm",
    "Constraints": "core.declared",
    "Decisive": "results",
    "Explanation": "results",
    "Explanations": "results",
    "Finding": "results",
    "Proposal": "results",
    "Recourse": "results",
    "SCORE": "maths.graph",
    "WhatIf": "results",
    "audit": "checks",
    "compare": "explainer.comparison",
    "compare_cases": "explainer.comparison",
    "evaluate": "samples",
    "learn_graph": "structure",
    "load": "storage",
    "match_concepts": "workflows.matching",
    "plot": "plots",
    "propose": "workflows.proposals",
    "report": "reporting",
    "save": "storage",
}

__all__ = ["WhyboxError", "WhyboxWarning"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "samples":
        return import_module("whybox.samples")
    if name not in _HOMES:
        raise AttributeError(f"module 'whybox' has no attribute {name!r}")
    return getattr(import_module(f"whybox.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "samples"]
