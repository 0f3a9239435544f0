"""What the named concepts are missing: a rule for a table, a discovered concept for images."""

from typing import Any

import numpy as np

from whybox.checks.remainder import Remainder
from whybox.checks.rules import FEWEST_ROWS, SMALLEST_GAIN, rule_proposals
from whybox.data.images import as_images
from whybox.discovery import ConceptDiscovery
from whybox.errors import WhyboxError, check_count
from whybox.results import Proposal
from whybox.scm import ConceptSCM


def propose(
    explainer: ConceptSCM,
    X: Any,
    concepts: Any = None,
    scores: Any = None,
    *,
    finder: ConceptDiscovery | None = None,
    most: int = 3,
) -> list[Proposal]:
    """Up to `most` new concepts, each with the completeness that it adds to those before it.

    They are sought on one half of `X` and judged on the other. For images they come from `finder`; without
    one, a discovery is fitted to the first half, which takes some minutes.
    """
    if not isinstance(explainer, ConceptSCM):
        raise WhyboxError(f"Expected a fitted ConceptSCM, got {type(explainer).__name__}.")
    evidence, most = explainer.evidence(X, concepts=concepts, scores=scores), check_count("most", most, 1)
    if evidence.linked is None or len(evidence.linked) < FEWEST_ROWS:
        raise WhyboxError(
            f"Expected at least {FEWEST_ROWS} rows with their scores. Pass more rows, or scores=."
        )
    if evidence.features is not None:
        return rule_proposals(evidence, most)
    remainder = Remainder.of(evidence)
    if finder is None:
        if explainer.format_ is None or explainer.blackbox_ is None:
            raise WhyboxError("Concepts can be proposed for a table, or for images with their model at hand.")
        finder = ConceptDiscovery(
            explainer.blackbox_, verbose=False, random_state=explainer.provenance()["seed"]
        )
        finder.fit(as_images(X, like=explainer.format_)[np.sort(remainder.sought)])
    switches, found = finder.transform(X), list[Proposal]()
    while len(found) < min(most, switches.shape[1]):
        best = int(remainder.gains(switches.to_numpy()).argmax())
        description = f"{finder.concept_names_[best]} [{finder.descriptions_[best]}]"
        proposal = remainder.proposal(description, switches.iloc[:, best].to_numpy(), switches.index)
        if proposal.gain < SMALLEST_GAIN:
            break
        found.append(proposal)
        remainder = remainder.with_concept(proposal.values.to_numpy())
    return found
