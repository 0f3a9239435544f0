"""Ask about one input, with no fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from whybox.blackbox import BlackBox
from whybox.core.declared import Constraints
from whybox.domains.registry import KINDS
from whybox.engine.model import Model
from whybox.engine.sampling import BASELINE
from whybox.engine.why import explained_alone
from whybox.errors import WhyboxError
from whybox.explainer.base import black_box
from whybox.io.frames import row_count, take
from whybox.maths.magnitudes import FEWEST_ROWS
from whybox.outputs import output_of
from whybox.results import Why


def why(
    model: Any,
    x: Any,
    among: Any = None,
    *,
    constraints: Constraints | None = None,
    threshold: float | None = None,
) -> Why:
    """Find the smallest edit of one input that turns the model's decision, and the least that keeps it.

    Args:
        model: Anything that an explainer takes, or a `BlackBox`.
        x: A text; a photograph or another image, as a PIL image, an array, a tensor or a path; or a row, as
            a Series, a dict, a frame of one row or an array.
        among: For a row, the table whose values are borrowed. Without it only its texts are edited.
        constraints: Which rows are possible, and the words for their columns.
        threshold: Where the decision turns, for two classes, labels or a quantity.

    Returns:
        A `Why`, with its `sentence`, the `counterfactual` in the type of `x` or None, and the `edits`.

    Example:
        >>> def model(texts):
        ...     return [0.1 if "cold" in each else 0.9 for each in texts]
        >>> why(model, "The soup was cold today").counterfactual
        'The soup was today'
    """
    box = BlackBox.wrap(model)
    one = next(filter(None, (kind.domain.of_one(x, among, constraints) for kind in reversed(KINDS))), None)
    if one is None:
        shape = f" of shape {tuple(x.shape)}" if hasattr(x, "shape") else ""
        raise WhyboxError(
            f"Expected one text, image or row, got a {type(x).__name__}{shape}. Pass one, as X.iloc[0]."
        )
    domain = one.domain.beside(box)
    inputs = domain.open(one.batch)
    if among is not None and not hasattr(box, "classes_"):  # one answer may not show what a function returns
        domain.open(take(among, np.arange(min(row_count(among), FEWEST_ROWS)))).put_to(box)
    before = inputs.put_to(box)
    if np.isnan(before).any():
        raise WhyboxError(f"The model gave no answer about this {domain.noun}, so there is none to explain.")
    output = output_of(box, before).deciding_at(threshold)
    asked = black_box(box, output).probed(inputs, before)

    def explained(asked: Model) -> Why:
        scores = asked.ask(inputs, BASELINE) if asked.samples > 1 else before
        if (found := explained_alone(domain, inputs, scores[0], asked, output)) is None:
            raise WhyboxError(f"This {domain.noun} has nothing to edit. {one.advice}")
        return found

    found = explained(asked)
    # A model that samples may be sure of the input itself, and show its noise only on the edit.
    if found.turned and not asked.noise:
        asked = asked.probed(found.edited, found.after[None])
        found = explained(asked) if asked.is_noisy else found
    return replace(found, single=one.single, queries=box.queries)
