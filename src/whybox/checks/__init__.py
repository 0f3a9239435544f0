"""The audit: is an explainer's account of its model true?"""

from typing import Any

from whybox.checks.discovered import audit_discovered
from whybox.checks.named import audit_named
from whybox.errors import WhyboxError
from whybox.protocols import Discoverer, NamedExplainer
from whybox.results import Audit

__all__ = ["audit"]


def audit(explainer: Any, X: Any, concepts: Any = None, scores: Any = None) -> Audit:
    """Check a fitted explainer on inputs that it was not fitted on."""
    if isinstance(explainer, Discoverer):
        explainer._require_own_model("An audit")
        if concepts is not None or scores is not None:
            raise WhyboxError(
                "Discovered concepts are audited on inputs alone, without concepts= or scores=. To compare "
                "them with labels, use wb.match_concepts."
            )
        return audit_discovered(explainer, X)
    if isinstance(explainer, NamedExplainer):
        return audit_named(explainer, X, concepts, scores)
    raise WhyboxError(
        f"Expected a fitted ConceptDiscovery or ConceptSCM, got {type(explainer).__name__}. Call fit first."
    )
