"""What the named concepts are missing: a rule for a table, a discovered concept for images or texts."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.discovery import ConceptDiscovery
from whybox.domains.registry import kind_of
from whybox.domains.table.rules.missing import missing_rules
from whybox.engine.audit_record import FEWEST_INPUTS
from whybox.errors import WhyboxError, check_count
from whybox.maths.remainder import Remainder, concept_design
from whybox.results import Proposal
from whybox.scm import ConceptSCM

SMALLEST_GAIN = 0.02  # of completeness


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

    They are sought on one half of `X` and judged on the other.

    Args:
        explainer: A fitted `ConceptSCM`.
        X: At least 100 inputs.
        concepts: Their labels, if you have them.
        scores: Their logged scores, if the model is not at hand.
        finder: For images and texts, the discovery whose concepts are tried. Without one, a discovery is
            fitted to the first half, which takes some minutes.
        most: How many to propose, at most.

    Returns:
        The proposals, best first. For a table, each description is a rule that `ConceptSCM.fit` takes.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(400)
        >>> model = lambda rows: 0.1 + 0.3 * (rows["arrears"] == "yes") + 0.5 * (rows["age"] > 40)
        >>> scm = wb.ConceptSCM(model).fit(X, {"older": "age > 40"})
        >>> wb.propose(scm, X)[0].description
        "arrears == 'yes'"
    """
    if not isinstance(explainer, ConceptSCM):
        raise WhyboxError(f"Expected a fitted ConceptSCM, got {type(explainer).__name__}.")
    explainer._require_own_model("A proposal")
    most, fit = check_count("most", most, 1), explainer._fit
    query: Any = explainer._engine(X, concepts, scores).query
    if query.scores is None or len(query) < 2 * FEWEST_INPUTS:  # for each half
        raise WhyboxError(f"Expected at least {2 * FEWEST_INPUTS} rows with scores. Pass more, or scores=.")
    design = concept_design(query.codes, fit.vocabulary.sizes, query.context)
    remainder, found = Remainder(design, fit.output.link(query.scores)), list[Proposal]()
    parts = None if fit.encoding.own_columns else _discovered(explainer, X, np.sort(remainder.sought), finder)
    while len(found) < most:
        tried = missing_rules(remainder, query.inputs.frame) if parts is None else remainder.ranked(parts)
        before = remainder.completeness()
        proposals = (Proposal(str(name), before, remainder.completeness(e), e) for name, e in tried.items())
        if not (best := next((each for each in proposals if each.gain >= SMALLEST_GAIN), None)):
            break
        found.append(best)
        remainder = remainder.with_concept(best.values.to_numpy())
    return found


def _discovered(explainer: ConceptSCM, X: Any, rows: np.ndarray, finder: Any) -> pd.DataFrame:
    """The finder's concepts in `X`. Without one, those that the kind's first recipe finds in these rows."""
    domain, box, kind = explainer._domain, explainer.blackbox_, kind_of(type(explainer._domain))
    if finder is None:
        if not kind.proposers or box is None:
            raise WhyboxError("Concepts are proposed for a table, or for images and texts with their model.")
        encoder, seed = explainer.encoder if kind.encoding else None, explainer.provenance()["seed"]
        finder = ConceptDiscovery(box, recipe=next(iter(kind.proposers)), encoder=encoder, random_state=seed)
        finder.set_params(verbose=False).fit(domain.open(X).take(rows).source)
    described = zip(finder.concept_names_, finder.descriptions_, strict=True)
    found = finder.transform(X).set_axis([f"{name} [{about}]" for name, about in described], axis=1)
    return pd.get_dummies(found, prefix_sep=" = ", dtype=int)  # a column for each level of a family
