"""The default causal model. A what-if keeps each concept's noise and the score's remainder."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from whybox.causal.discrete.equations import Equations, fit_equations
from whybox.causal.protocol import FitData, StructuralModel
from whybox.engine.causal import Contrast, Counterfactuals, Outcomes
from whybox.engine.query import Query
from whybox.maths.branches import branches_of, first_of
from whybox.maths.graph import equivalent_dags, followed
from whybox.maths.hashing import distinct, mix, row_keys
from whybox.maths.softmax import softmax
from whybox.outputs import Output, unscaled
from whybox.supervised.classifier import ConceptClassifier
from whybox.tags import stored

MOST_DAGS = 6
ROWS_RECOGNISED = 500
ROWS_FOR_SPREAD = 1000  # the bootstrap's spread needs fewer rows than the mean does


@stored("discrete-model")
@dataclass(frozen=True)
class DiscreteModel(StructuralModel):
    equations: Equations
    misread: np.ndarray  # the classifier's error rate on each concept
    title = "Unlike the published method, the default"
    seen: np.ndarray | None = None  # hashes of some of the fit's rows
    rows: int = 0
    arguments = ("context", "editor", "n_bootstraps")

    @classmethod
    def fit(cls, data: FitData) -> Self:
        vocabulary, scores, graph = data.vocabulary, data.train.scores, data.graph
        others, linked = equivalent_dags(graph, MOST_DAGS, data.rng), data.output.link(scores)
        shares = scores if data.output.exclusive else None
        equations = fit_equations(
            followed(graph), others, vocabulary.names, vocabulary.sizes, data.samples, shares, linked
        )
        seen = mix(row_keys(data.train.values[:: len(scores) // ROWS_RECOGNISED + 1]))
        return cls(equations, data.misread, seen, len(scores))

    def reached(self, concepts: np.ndarray) -> np.ndarray:
        return concepts @ self.equations.reach

    def logits(
        self, classifier: ConceptClassifier | None, design: np.ndarray, scores: np.ndarray | None
    ) -> np.ndarray:
        assert classifier is not None
        return classifier.logits(design)

    def noise(self, query: Query) -> np.ndarray:
        """Each concept less what its mechanism expects."""
        sizes = self.equations.sizes
        noise = np.eye(sizes.max())[query.codes]
        for each in self.equations.mechanisms:
            noise[:, each.concept, : sizes[each.concept]] -= each(query.codes, query.context)[:, 0]
        return noise

    def abduct(self, query: Query, output: Output) -> Counterfactuals:
        """No noise is drawn here: `maths.gumbel.transition` conditions on each row's values, exactly."""
        return _Abducted(query, output, self.equations, self)


@dataclass(frozen=True)
class _Abducted(Counterfactuals):
    equations: Equations
    fitted: DiscreteModel

    @cached_property
    def base(self) -> np.ndarray:
        return self.equations.outcome(self.query.codes, self.query.context)[:, 0]

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.output.unlink(self.base)

    def act(self, row: np.ndarray, do: np.ndarray, intervals: bool) -> tuple[Outcomes, np.ndarray]:
        equations = self.equations if intervals else self.equations.point
        return equations.outcomes(self.query.codes[row], do, self.query.context[row])

    def predict(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return self._moved(row, shifts[:, None])[:, 0]

    def doubt(self, contrast: Contrast) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        some, weights, fits = (
            np.flatnonzero(contrast.weights),
            0 * contrast.weights,
            self.equations.outcome.fits,
        )
        some = some[:: (len(some) - 1) // ROWS_FOR_SPREAD + 1]
        weights[some] = contrast.weights[some] / contrast.weights[some].sum()
        at_once = max(1, self.equations.at_once // (2 * self.equations.sizes[contrast.concept]))
        found = contrast.mean(partial(self._variations, contrast), weights, at_once)
        first, bootstraps, readings = np.split(found, [1, fits], axis=2)
        # A misread row is moved from the wrong place, and may be off by as much as the effect itself.
        predicted = contrast.weights @ (self.query.labels[:, contrast.concept] < 0)
        misread = self.fitted.misread[contrast.concept] * contrast.effect
        reading = misread * predicted * (not contrast.located)
        # The inputs whose edits missed may have the effect that the equations see, and not that of the rest.
        missed = contrast.missed * (first - contrast.effect[:, :, None])
        # What a reader overlooks is left in the input, labelled or not, so its edits can only fall short.
        overlooked = misread[:, :, None] * contrast.located
        gaps = np.concatenate([0 * first, readings - first, missed, overlooked], axis=2)
        # Such edits owe nothing to the equations, unless other concepts follow them.
        fitted = not contrast.located or self.equations.reach[contrast.concept].sum() > 1
        fitting = self.equations.quantile**2 * bootstraps.var(axis=2, ddof=1) * fitted
        spread = fitting + reading**2 + 2 * self._shared * np.sqrt(fitting * contrast.sampling)
        return spread, gaps.min(axis=2), gaps.max(axis=2)

    @cached_property
    def _shared(self) -> float:
        """How far the fit's error and these rows' mean may be correlated, from the rows that both have."""
        if self.fitted.seen is None:
            return 0.0
        common = np.isin(self.fitted.seen, self.query.keys, kind="sort").mean() * self.fitted.rows
        return min(float(common / np.sqrt(self.fitted.rows * len(self.query))), 1.0)

    def _moved(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return self.output.moved(self.before[row], self.base[row], shifts, self.query.scores is not None)

    def _variations(self, contrast: Contrast, row: np.ndarray, do: np.ndarray) -> np.ndarray:
        """Questions × variations × classes: the scaled scores' change under each fit, then each reading.

        The readings are the equivalent DAGs and, where the black box cannot be asked, the mean score in place
        of the row's own remainder.
        """
        equations, codes, context = self.equations, self.query.codes[row], self.query.context[row]
        keys, scale = equations.keys(codes, do, context), contrast.scale
        holders, places = distinct(keys)
        asked, found = (codes[holders], do[holders], context[holders], keys[holders]), []
        for turn, graph in enumerate([equations.mechanisms, *equations.equivalent_dags]):
            branches = equations.branches(graph, *asked, fits=1 if turn else equations.outcome.fits)
            ask, branch = branches_of(np.bincount(branches.source), places)
            moved = self._moved(row[ask], equations.shifts(asked[0], branches)[branch])
            changes = [scale(moved) - scale(self.before[row[ask]])[:, None]]
            if not turn and not contrast.on_model and scale is unscaled and equations.expectation:
                altered = (branches.codes != asked[0][branches.source])[branch]
                patterns = np.where(altered, branches.codes[branch], codes[ask]), codes[ask]
                new, old = (softmax(equations.expectation(each, context[ask])) for each in patterns)
                changes.append(new - old)
            weights = branches.weights[branch][:, :, None]
            found += [np.add.reduceat(weights[:, : each.shape[1]] * each, first_of(ask)) for each in changes]
        return np.concatenate(found, axis=1)
