"""A validator's questions: why the model errs, what changed, and what to retrain it on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whybox.engine.engine import Engine
from whybox.explainer import alignment
from whybox.explainer.augment import augmented
from whybox.explainer.base import BaseExplainer, Fitted, scale_name
from whybox.explainer.mistakes import mistakes
from whybox.explainer.shift import pair, shift
from whybox.explainer.subsets import with_answers
from whybox.io.frames import stacked, take


class Validating(BaseExplainer[Fitted]):
    """A part of `Explainer`. The methods' examples continue from this one.

    Example:
        >>> import numpy as np, whybox as wb
        >>> X, _ = wb.samples.planted_lending(400)
        >>> def model(rows):
        ...     return 0.1 + 0.5 * (rows["arrears"] == "yes") + 0.2 * (rows["savings"] < 1000)
        >>> rules = {"late": "arrears == 'yes'", "no reserve": "savings < 1000"}
        >>> scm = wb.ConceptSCM(model, random_state=0).fit(X, rules)
        >>> y = (np.random.default_rng(0).random(400) < model(X.assign(arrears="no"))).astype(int)
    """

    def mistakes(self, X: Any, y: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Set what the model makes of each concept beside what the true outcomes support.

        Args:
            y: Each input's true class or quantity; for labels that hold together, a column for each.

        Returns:
            A line for each concept, the most to blame first. `effect` is what its `value` adds to the score
            of `class` in the inputs that have it, and `supported` what outcomes bear out, with a 90%
            interval. It is `blamed` if they clearly support less or the opposite, and `underused` if more.
            `cost` is the mean squared error that the difference adds. For parts and phrases, `mended` counts
            the `mistakes` that a removal mends, `control` those that its control does, and `broken` the right
            answers that it loses. `attrs["finding"]` has sentences, and `attrs["slices"]` where the model
            errs most, whatever the cause.

        Example:
            >>> scm.mistakes(X, y)["blamed"].tolist()
            [True, False]
        """
        self._vocabulary("blame")
        return mistakes(self._fit, *self._answered(self._engine, X, concepts, scores, y))

    def shift(
        self,
        old: Any,
        new: Any,
        scale: str = "probability",
        *,
        y: Any = None,
        concepts: Any = None,
        scores: Any = None,
    ) -> pd.DataFrame:
        """Split the change in the mean score between two samples among the concepts.

        In a graph, a cause gets the credit for what follows it. `y`, `concepts` and `scores` are pairs here:
        those of the old inputs, and those of the new.

        Args:
            scale: As for `effects`. "threshold" explains the rate of each decision.
            y: True outcomes, as for `mistakes`. Then the change in the mean squared error is explained.

        Returns:
            A line for each concept and class, with its `change`, a 90% interval, and the `old` and `new` rate
            of a `value`. With the line "(other)", a class's changes add up to the whole. `attrs["finding"]`
            has sentences, and `attrs["unseen"]` what only the new inputs hold.

        Example:
            >>> scm.shift(X, X.assign(arrears="yes"))["concept"][:3].tolist()
            ['late', 'no reserve', '(other)']
        """
        self._vocabulary("credit")
        # A subclass would refuse logged scores that are unlike the fit's, which here is the question.
        given = zip((old, new), pair("concepts", concepts), pair("scores", scores), pair("y", y), strict=True)
        opened = partial(BaseExplainer._engine, self)
        engines, ys = zip(*(self._answered(opened, *each) for each in given), strict=True)
        return shift(self._fit, self.graph_, list(engines), scale_name(scale), None if y is None else ys)

    def _answered(
        self, engine: Callable[..., Engine], X: Any, concepts: Any, scores: Any, y: Any
    ) -> tuple[Engine, Any]:
        """The engine and the outcomes of the inputs that the model answers."""
        X, known = with_answers(self, X, {"concepts": concepts, "scores": scores, "y": y}, once=True)
        return engine(X, known["concepts"], known["scores"], once=True), known["y"]

    def augment(self, X: Any, y: Any, concept: str, *, concepts: Any = None) -> tuple[Any, Any]:
        """Make training data in which a concept tells nothing of the label. The model is not asked.

        Each input comes once with every value of the concept, and keeps its label. Split off test data first.

        Args:
            y: Each input's label.
            concept: Its name.

        Returns:
            The inputs and their labels, in the types of `X` and `y`, with a new index.

        Example:
            >>> inputs, labels = scm.augment(X, y, "late")
            >>> labels.groupby(inputs["arrears"]).mean().nunique()
            1
        """
        k, engine = self._vocabulary("vary").position(concept), self._engine(X, concepts, scored=False)
        y = alignment.aligned(y, engine.query.inputs.source, "y") if hasattr(y, "iloc") else y
        rows, _, made = zip(*augmented(self._fit, engine, y, k), strict=True)
        both = stacked([each.for_user() for each in made]), take(y, np.concatenate(rows))
        inputs, labels = (each.reset_index(drop=True) if hasattr(each, "iloc") else each for each in both)
        return inputs, labels
