"""What the named concepts are missing: a rule for a table, a discovered concept for images or texts."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.discovery import ConceptDiscovery
from whybox.domains.registry import kind_of
from whybox.domains.table.cells import Cells
from whybox.domains.table.mining.missing import missing_rules
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError, check_count
from whybox.maths.remainder import Remainder, concept_design
from whybox.results import Proposal
from whybox.scm import ConceptSCM

FEWEST_ROWS = 100
SMALLEST_GAIN = 0.02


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
    if query.scores is None or len(query) < FEWEST_ROWS:
        raise WhyboxError(
            f"Expected at least {FEWEST_ROWS} rows with their scores. Pass more rows, or scores=."
        )
    design = concept_design(query.codes, fit.vocabulary.sizes, query.context)
    remainder, found = Remainder(design, fit.output.link(query.scores)), list[Proposal]()
    if not fit.encoding.own_columns:
        finder = _finder(explainer, X, np.sort(remainder.sought)) if finder is None else finder
        described = zip(finder.concept_names_, finder.descriptions_, strict=True)
        tried = finder.transform(X).set_axis([f"{name} [{about}]" for name, about in described], axis=1)
    while len(found) < most:
        if fit.encoding.own_columns:
            frame = query.inputs.frame
            holds = {
                each: Expression(each).holds(Cells.of(frame)) for each in missing_rules(remainder, frame)
            }
            tried = pd.DataFrame(holds, frame.index, dtype=int)
        else:
            tried = tried.iloc[:, np.argsort(-remainder.gains(tried.to_numpy()))]
        proposals = (
            Proposal(name, remainder.completeness(), remainder.completeness(values), values)
            for name, values in tried.items()
        )
        if not (best := next((each for each in proposals if each.gain >= SMALLEST_GAIN), None)):
            break
        found.append(best)
        remainder = remainder.with_concept(best.values.to_numpy())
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
