"""What the named concepts are missing: a rule for a table, a discovered concept for images or texts."""

from typing import Any

import numpy as np

from whybox.checks.remainder import Remainder
from whybox.checks.rules import FEWEST_ROWS, SMALLEST_GAIN, rule_proposals
from whybox.discovery import ConceptDiscovery
from whybox.domains.registry import kind_of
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

    They are sought on one half of `X` and judged on the other. For images and texts they come from `finder`;
    without one, a discovery is fitted to the first half, which takes some minutes.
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
    finder = _finder(explainer, X, np.sort(remainder.sought)) if finder is None else finder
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


def _finder(explainer: ConceptSCM, X: Any, rows: np.ndarray) -> ConceptDiscovery:
    """A discovery on these rows, by the first recipe for their kind."""
    domain, box = explainer._domain, explainer.blackbox_
    kind = kind_of(type(domain))
    recipe = next(iter(kind.proposers), None)
    if recipe is None or box is None:
        raise WhyboxError("Concepts can be proposed for a table, or for images and texts with their model.")
    encoder, seed = explainer.encoder if kind.encoding else None, explainer.provenance()["seed"]
    finder = ConceptDiscovery(box, recipe=recipe, encoder=encoder, verbose=False, random_state=seed)
    return finder.fit(domain.open(X).take(rows).source)
