"""The one explainer: every question that can be asked of concepts, whatever their origin."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.engine import results
from whybox.engine.controls import with_controls
from whybox.engine.decisive import MOST_REMOVED, decisive
from whybox.engine.effects import effects, with_levels
from whybox.engine.engine import Engine
from whybox.engine.why import own_search
from whybox.errors import WhyboxError, as_list, check_count, check_renaming
from whybox.explainer import alignment
from whybox.explainer.base import Fitted, scale_name
from whybox.explainer.gaps import gaps
from whybox.explainer.reasons import drivers, principal_reasons, warn_of_remainder
from whybox.explainer.validating import Validating
from whybox.io.concepts import Vocabulary
from whybox.results import Decisive, Drivers, Explanations, Reasons, Recourse, WhatIf
from whybox.results.recourse import MOST_OPTIONS


class Explainer(Validating[Fitted]):
    """What `ConceptDiscovery` and `ConceptSCM` can be asked, once they are fitted.

    Every method takes inputs `X` of the fit's kind. Most also take `concepts=`, labels that replace the
    predicted ones, and `scores=`, logged scores. These align with a pandas frame by index, and otherwise by
    position. The methods' examples continue from this one.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(400)
        >>> def model(rows):
        ...     return 0.1 + 0.5 * (rows["arrears"] == "yes") + 0.2 * (rows["savings"] < 1000)
        >>> box = wb.BlackBox(model, classes=["approved", "declined"])
        >>> rules = {"late": "arrears == 'yes'", "no reserve": "savings < 1000"}
        >>> free = wb.Constraints(may_change=["arrears"])
        >>> scm = wb.ConceptSCM(box, constraints=free, random_state=0).fit(X, rules)
        >>> late = X.query("arrears == 'yes' and savings >= 1000")[:1]
        >>> texts = ["The food was awful today", "The food was fine today"] * 20
        >>> def reader(texts):
        ...     return [0.1 if "awful" in each else 0.9 for each in texts]
        >>> words = wb.ConceptSCM(reader, random_state=0).fit(texts, {"harsh": ["awful"]})
    """

    def transform(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Read each input's concepts.

        Returns:
            A frame of inputs × concepts, with 0 or 1, or a category.

        Example:
            >>> scm.transform(late).to_dict("records")
            [{'late': 1, 'no reserve': 0}]
        """
        query = self._engine(X, concepts, scores, scored=False).query
        frame = self._fit.vocabulary.decode(query.codes, query.inputs.index)
        frame.attrs["descriptions"] = self._fit.unnamed
        return frame

    def locate(self, X: Any, *, concepts: Any = None, scores: Any = None) -> dict[str, Any]:
        """Find where each concept lives. Its removal changes nothing elsewhere, but for its descendants.

        Returns:
            By concept: a table's columns, a boolean mask for each image, or spans for each text.

        Example:
            >>> words.locate(texts[:2])
            {'harsh': [[(13, 18)], []]}
        """
        query, fit = self._engine(X, concepts, scores, scored=False).query, self._fit
        return {
            n: fit.concepts.locate(query.inputs, query.codes, k) for k, n in enumerate(self.concept_names_)
        }

    def what_if(
        self, X: Any, changes: Mapping[str, Any], *, concepts: Any = None, scores: Any = None
    ) -> WhatIf:
        """Set some concepts in every input, let their descendants follow, and ask the model.

        Args:
            changes: A value for each concept that is set.

        Returns:
            The scores before and after, with the edited inputs.

        Example:
            >>> scm.what_if(late, {"late": 0}).after.round(2).tolist()
            [[0.9, 0.1]]
        """
        do = self._vocabulary("set").encode_changes(changes)  # first: a wrong name should cost no queries
        return results.what_if(self._fit, self._engine(X, concepts, scores), do)

    def explain(
        self,
        X: Any,
        *,
        concepts: Any = None,
        scores: Any = None,
        threshold: float | None = None,
        immutable: Iterable[str] | None = None,
        own_reasons: bool = True,
    ) -> Explanations:
        """Try every single change of every input, and word the result.

        Args:
            threshold: Where the decision turns, in place of the constructor's.
            immutable: Concepts that a proposed change may not set, in place of the constructor's.
            own_reasons: Whether a text or an image to which no concept gives a reason is searched as by
                `wb.why`. That takes about a hundred queries, when its sentence is first read.

        Returns:
            An `Explanation` for each input. Its `drivers` are an alert's view: what is unusual about it.

        Example:
            >>> scm.explain(late)[0].fewest_changes.changes
            {'late': 0}
        """
        names = as_list(self.immutable if immutable is None else immutable)
        fixed = [self._fit.vocabulary.position(name) for name in names]
        engine = self._engine(X, concepts, scores, threshold=threshold)
        found = replace(self._explain(engine, fixed), drivers_of=partial(drivers, self._fit, engine))
        return replace(found, own_reasons=own_search(self._fit.domain, engine)) if own_reasons else found

    def effects(
        self,
        X: Any,
        scale: str = "probability",
        *,
        concepts: Any = None,
        scores: Any = None,
        sample_weight: Any = None,
        by: Any = None,
    ) -> pd.DataFrame:
        """Measure the mean effect of each value against its concept's reference value.

        Args:
            scale: "probability", "log-odds", or "threshold" for the share of inputs that are given the class.
                A quantity's effects are in its own units.
            sample_weight: A weight for each input.
            by: A column's name or a value for each input. Each group's effects are those of its inputs alone.

        Returns:
            A line for each concept, value, class and kind, with a 90% interval. A "total" effect lets
            descendants follow, and a "direct" one holds the other concepts. A model that samples is asked
            until each concept's `verdict` is "matters" or "idle", and `calls` says how often that was.

        Example:
            >>> found = scm.effects(X).query("kind == 'total' and `class` == 'declined'")
            >>> found["effect"].round(2).tolist()
            [0.5, 0.2]
        """
        scaled = self._output.scale(scale_name(scale))
        if by is None:
            engine = self._engine(X, concepts, scores, once=True)
            weights = alignment.weights_of(sample_weight, engine.query.inputs.source)
            return with_levels(effects(self._fit, engine, *scaled, weights), self._fit, engine)
        groups, parts = self._grouped(X, by, concepts, scores, sample_weight)
        frames = [effects(self._fit, engine, *scaled, weights) for engine, weights in parts]
        frame = pd.concat(frames, ignore_index=True)
        frame.insert(0, "group", pd.Series(groups.names).repeat(len(frames[0])).array)
        frame.attrs |= groups.attrs
        return frame

    def gaps(
        self,
        X: Any,
        by: Any,
        scale: str = "probability",
        *,
        against: Any = None,
        concepts: Any = None,
        scores: Any = None,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Measure each concept's share of the gap in mean score between groups.

        The share is the part of the gap that closes when both groups are edited to have the concept as often
        as they do together, with its descendants following. Shares need not add up to 1.

        Args:
            by: A column's name or a value for each input.
            scale: As for `effects`.
            against: The group with which the others are compared; by default the largest.
            sample_weight: A weight for each input.

        Returns:
            A line for each group, class and concept, the largest share first. A share is NaN where the gap's
            own interval holds 0. The 90% intervals are from the choice of inputs alone.

        Example:
            >>> scm.gaps(X, by="arrears")["concept"][0]
            'late'
        """
        scaled = self._output.scale(scale_name(scale))[0]
        groups, parts = self._grouped(X, by, concepts, scores, sample_weight)
        return gaps(self._fit, groups, parts, scaled, against)

    def predict_proba(self, X: Any, *, concepts: Any = None, scores: Any = None) -> np.ndarray:
        """Predict the scores from the concepts and the context alone, without each input's remainder.

        Returns:
            An array of inputs × classes.

        Example:
            >>> scm.predict_proba(late).argmax(axis=1).tolist()
            [1]
        """
        self._require_own_model("A score from the concepts alone")
        predicted = self._engine(X, concepts, scores, scored=False).world.predicted
        if predicted is None:
            raise WhyboxError("A discovery has no score from its concepts alone. Fit a ConceptSCM to them.")
        return predicted

    def attributions(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Sum |P(y | do(value)) − P(y)| over each concept's values, where y is the decided class.

        Returns:
            A frame of inputs × concepts.

        Example:
            >>> scm.attributions(late).round(2).to_dict("records")
            [{'late': 0.5, 'no reserve': 0.2}]
        """
        return results.attributions(self._fit, self._engine(X, concepts, scores))

    def reasons(
        self,
        X: Any,
        against: Any,
        top: int = 4,
        *,
        keep_empty: bool = False,
        concepts: Any = None,
        scores: Any = None,
    ) -> pd.DataFrame:
        """Give the principal reasons for adverse decisions, beside the inputs that were only just accepted.

        Args:
            against: The adverse decision.
            top: The most reasons for one input.
            keep_empty: Whether an adverse decision that has no reason gets a line of rank 0.

        Returns:
            A line for each reason. `effect` is how far the score moves away from that decision when the input
            gets what those others have in the concept's place. `unexplained` is the share of the decision's
            margin that is left when all the reasons change: 0 if that turns it.

        Example:
            >>> scm.reasons(late, against="declined")["reason"].tolist()
            ['arrears is “yes”, while for most who were only just approved it is “no”']
        """
        return self._reasons(X, against, top, keep_empty, concepts, scores).to_frame()

    def recourse(
        self, X: Any, to: Any, options: int = 1, *, concepts: Any = None, scores: Any = None
    ) -> Recourse:
        """Find the fewest and cheapest changes to each row of a table that turn the model's decision.

        It changes only the columns that `constraints` free, by `may_change`, `only_up` or `only_down`.

        Args:
            to: The decision to reach.
            options: How many different ways to seek for each row, up to 3.

        Returns:
            The changed rows, with the model's scores on them.

        Example:
            >>> scm.recourse(late, to="approved").inputs["arrears"].tolist()
            ['no']
        """
        if self._output.decimals is not None and self._output.threshold is None:
            self._require_own_model("Without a threshold, what counts as low or high")
        immutable = [self._fit.vocabulary.position(name) for name in as_list(self.immutable)]
        options = check_count("options", options, 1, MOST_OPTIONS)
        return self._fit.concepts.recourse(
            self._fit, self._engine(X, concepts, scores), to, immutable, options
        )

    def decisive(self, X: Any, most: int = MOST_REMOVED, sufficient: bool = True) -> Decisive:
        """Find each input's fewest parts or phrases whose removal changes the class, and that alone keep it.

        A removal counts only if it beats the same edit in the wrong place, and does not merely lead to what
        the model says of a blank input.

        Args:
            most: The most concepts in a set.
            sufficient: Whether to seek the set that keeps the class, too.

        Returns:
            Both sets for each input, with the model's answers on their edits and controls.

        Example:
            >>> words.decisive(texts[:2]).to_frame()["necessary"].tolist()
            [('harsh',), ()]
        """
        self._vocabulary("remove")
        return decisive(self._fit, self._engine(X), check_count("most", most, 1, 6), sufficient)

    def rename(self, mapping: Mapping[str, str]) -> Self:
        """Rename concepts, in place.

        Args:
            mapping: A new name for each old one that changes.

        Returns:
            The explainer itself.

        Example:
            >>> words.rename({"harsh": "scathing"}).concept_names_
            ['scathing']
        """
        vocabulary = self._fit.vocabulary
        renamed = Vocabulary(check_renaming(vocabulary.names, mapping), vocabulary.values)
        return self._adopt(self._renamed(renamed), self.blackbox_)

    def _explain(self, engine: Engine, immutable: list[int]) -> Explanations:
        return with_controls(engine, results.explanations(self._fit, engine, immutable))

    def _drivers(self, X: Any, concepts: Any = None, scores: Any = None) -> Drivers:
        engine = self._engine(X, concepts, scores)
        return drivers(self._fit, engine, np.arange(len(engine.query)))

    def _reasons(
        self, X: Any, against: Any, top: int, keep_empty: bool, concepts: Any = None, scores: Any = None
    ) -> Reasons:
        self._require_own_model("Which traits count as reasons")
        self._vocabulary("give as a reason")
        engine, top = self._engine(X, concepts, scores), check_count("top", top, 1)
        rows = np.arange(len(engine.query))
        reasons = principal_reasons(self._fit, engine, rows, engine.output.position(against), top)
        warn_of_remainder(reasons, self.completeness_)
        return replace(reasons, keep_empty=keep_empty)
