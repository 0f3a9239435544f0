"""What lies under every verb: the fit and its model, and the one way from a user's inputs to an engine."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from whybox.blackbox import BlackBox
from whybox.blackbox.fingerprint import Fingerprint
from whybox.core.declared import Concept, Constraints
from whybox.core.domain import Inputs
from whybox.domains.image.format import ImageFormat
from whybox.domains.table.constraints import FittedConstraints
from whybox.engine.causal import another_model
from whybox.engine.engine import Engine, Model
from whybox.engine.fit import Fit
from whybox.engine.memory import Memory
from whybox.engine.model import SAMPLES
from whybox.engine.sampling import BASELINE
from whybox.errors import WhyboxError
from whybox.explainer import alignment
from whybox.explainer.groups import Groups, separated
from whybox.io.concepts import Vocabulary
from whybox.io.parts import packed, unpacked
from whybox.maths.scores import unanswered
from whybox.outputs import Output
from whybox.results import BLACK_BOX, Ignored
from whybox.tags import State

Fitted = TypeVar("Fitted", bound=Fit)


class BaseExplainer(BaseEstimator, Generic[Fitted]):
    model: Any
    threshold: float | None = None
    immutable: Iterable[str] = ()
    output_kind: str | None = None
    constraints: Constraints | None = None

    concept_names_: list[str]
    concept_values_: dict[str, list[Any]]
    references_: dict[str, Any]
    descriptions_: list[str]
    rules_: dict[str, Concept]
    constraints_: FittedConstraints
    flows_: pd.Series
    graph_: nx.DiGraph
    classes_: np.ndarray
    holdout_: np.ndarray
    feature_names_in_: list[Any] | None
    format_: ImageFormat | None
    completeness_: float
    unreliable_: dict[str, str]
    notes_: list[str]
    families_: pd.DataFrame
    ignored_: list[Ignored]
    removals_: pd.DataFrame
    suggested_names_: dict[str, str]
    _box_state: State | None = None  # what a run keeps of its model, while that is not at hand
    _remembered: Model | None = None

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy that shares the model, the encoder and the editor, so that they stay fitted."""
        given, shared = self.get_params(deep=False), ("model", "encoder", "editor")
        return type(self)(
            **{n: each if n in shared else clone(each, safe=False) for n, each in given.items()}
        )

    def to_state(self) -> State:
        """All that was fitted, as JSON values and arrays. `from_state` reverses it."""
        box = self.blackbox_.to_state() if not self._is_another and self.blackbox_ else self._box_state
        return {"settings": packed(self._settings()), "fit": packed(self._fit), "blackbox": box}

    @classmethod
    def _restored(cls, state: State, model: Any, **callables: Any) -> Self:
        explainer, box = cls(model, **unpacked(state["settings"], {}), **callables), None
        explainer._box_state = state["blackbox"]
        if model is not None:
            box = explainer._wrapped() if not state["blackbox"] or not state["blackbox"]["reading"] else model
            box = BlackBox.from_state(state["blackbox"], box) if state["blackbox"] else box
        declared = explainer._adopt(unpacked(state["fit"], callables), box).constraints_.declared
        explainer.constraints = None if declared == Constraints() else declared
        return explainer

    def _settings(self) -> dict[str, Any]:
        """The constructor's arguments that a run keeps."""
        raise NotImplementedError

    def _wrapped(self) -> BlackBox:
        box = BlackBox.wrap(self.model)
        settings: dict[str, Any] = {**box.settings, "output_kind": self.output_kind}
        return BlackBox(box.model, **settings) if self.output_kind else box

    def _renamed(self, vocabulary: Vocabulary) -> Fitted:
        return replace(self._fit, vocabulary=vocabulary)

    def _adopt(self, fit: Fitted, box: BlackBox | None) -> Self:
        domain = fit.domain.under(fit.constraints)
        fit = replace(fit, domain=domain.beside(box) if box else domain)
        self._fitted, self._domain, self.blackbox_ = fit, fit.domain, box
        self.__dict__.update(fit.attributes, constraints_=fit.constraints or FittedConstraints())
        if self._is_another:  # what the fit measured does not hold for this model
            self.flows_[:], self.completeness_ = np.nan, np.nan
            self.ignored_, self.removals_ = [], self.removals_[:0]
        return self

    @property
    def _fit(self) -> Fitted:
        if "_fitted" not in vars(self):
            raise WhyboxError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def _is_another(self) -> bool:
        """Was the run opened with another model than its own?"""
        return bool(self._fit and self.blackbox_ and self.blackbox_.is_another)

    def _require_own_model(self, what: str) -> None:
        if self._is_another or (self.blackbox_ and self.blackbox_.has_changed()):
            raise another_model(what)

    @property
    def _model(self) -> Model | None:
        if self._remembered:
            return self._remembered
        return black_box(self.blackbox_, self._fit.output) if self.blackbox_ else self._fit.stand_in

    def _remembering(self) -> Self:
        """A copy for one job, in which the model is asked about each edit once."""
        twin = copy(self)
        # A model that may refuse has its own cache, and the audit counts its replies anew.
        if (model := self._model) and not self._remembered and model.faults is None:
            twin._remembered = model._replace(memory=Memory(self._fit.concepts, model.call))
        return twin

    @property
    def _output(self) -> Output:
        """With the user's threshold, or else the model's own."""
        own = self.blackbox_.threshold if self._fit and self.blackbox_ else None
        return self._fit.output.deciding_at(own if self.threshold is None else self.threshold)

    def _vocabulary(self, verb: str) -> Vocabulary:
        if not self._fit.vocabulary.names:
            raise WhyboxError(f"There is no concept to {verb}: the fit found none. The audit says why.")
        return self._fit.vocabulary

    def _engine(
        self,
        X: Any,
        concepts: Any = None,
        scores: Any = None,
        *,
        scored: bool = True,
        threshold: Any = None,
        once: bool = False,
    ) -> Engine:
        """The one entry for a user's inputs: open them, ask the model, read the concepts, and abduct.

        Unless `scored`, the model is asked only if reading needs it. With `once`, for a mean over the inputs,
        a model that samples is called once for each.
        """
        inputs, model = self._fit.domain.open(X), self._rewound(once)
        labels, before = self._labels(inputs, concepts), self._scores(model, inputs, scores, scored)
        query = self._fit.query(inputs, labels, before)
        threshold = self._output.threshold if threshold is None else threshold
        return self._fit.engine(query, model, threshold)

    def _grouped(
        self, X: Any, by: Any, concepts: Any, scores: Any, sample_weight: Any
    ) -> tuple[Groups, Iterator[tuple[Engine, np.ndarray]]]:
        """The groups; and for each, the engine and the weights that its inputs alone would get."""
        fit, (X, by) = self._fit, separated(self._fit.domain, X, by)
        inputs = fit.domain.open(X)
        weights = alignment.weights_of(sample_weight, inputs.source)
        model = self._rewound(once=True)
        labels, before = self._labels(inputs, concepts), self._scores(model, inputs, scores, True)
        groups = Groups.of(by, inputs.source, weights)

        def part(at: np.ndarray) -> tuple[Engine, np.ndarray]:
            at = at if before is None else at[~unanswered(before[at])]
            query = fit.query(inputs.take(at), labels[at], None if before is None else before[at])
            return fit.engine(query, model, self._output.threshold), weights[at]

        return groups, map(part, groups.members)

    def _rewound(self, once: bool) -> Model | None:
        """The model for a new question, which pays for no sample that an earlier one has drawn."""
        if self.blackbox_:
            self.blackbox_.rewind()
        return self._model.once if once and self._model else self._model

    def _labels(self, inputs: Inputs, concepts: Any) -> np.ndarray:
        """The codes that the user gave for these inputs, and -1 where there is none."""
        vocabulary = self._fit.vocabulary
        if concepts is None:
            return np.full((len(inputs), len(vocabulary.names)), -1, dtype=np.int8)
        alignment.refuse_new_rules(concepts, self.rules_)
        return vocabulary.encode(alignment.label_frame(concepts, inputs.source, vocabulary.names))

    def _scores(self, model: Model | None, inputs: Inputs, scores: Any, scored: bool) -> np.ndarray | None:
        """The model's answers on the real inputs, or else the logged `scores`."""
        fit, before = self._fit, None
        if scores is not None:
            kind = (not self.blackbox_ and self.output_kind) or fit.output.logged_as
            before = alignment.score_matrix(scores, inputs.source, kind, self.classes_)[0]
        if model and (scored or fit.causal.needs_scores):
            logged, before = before, model.ask(inputs, BASELINE)
            if logged is not None and self.blackbox_:
                alignment.compare_scores(logged, before)
        return before


def scale_name(scale: str) -> str:
    return str(scale).casefold().replace("_", "-").replace(" ", "-")


def black_box(box: BlackBox, output: Output) -> Model:
    """The model, answering with the fit's columns. A fit on logged scores may have had another order."""
    names = [str(name) for name in output.names]

    def ask(inputs: Any) -> np.ndarray:
        answers = inputs.put_to(box)
        if answers.shape[1] != len(names):
            raise WhyboxError(
                f"The run explains {len(names)} classes, and this model has {answers.shape[1]}."
            )
        own = [str(name) for name in box.classes_]
        moved = own != names and sorted(own) == sorted(names)
        return answers[:, [own.index(name) for name in names]] if moved else answers

    model = Model(
        ask, BLACK_BOX, box.is_another, box.noise, output.span[1] - output.span[0], box.samples or SAMPLES
    )
    if box.sampler and box.metered and box.metered.declared.abstains:
        model = model._replace(faults=box.sampler.faults)
    return model._replace(budget=int(box.affordable)) if box.metered else model


def answered(box: BlackBox | None, scores: np.ndarray, fewest: int) -> np.ndarray:
    """The positions of the inputs that the model has answered. A fit or an audit leaves out the others."""
    kept = np.flatnonzero(~unanswered(scores))
    if len(kept) < min(fewest, len(scores)):
        faults = f" The other replies were {dict(box.sampler.faults)}." if box and box.sampler else ""
        raise WhyboxError(
            f"Expected answers to {fewest} inputs or more, got {len(kept)} of {len(scores)}.{faults}"
        )
    return kept


def fingerprint(
    inputs: Inputs, scores: np.ndarray, codes: np.ndarray, logged_as: list[str] | None = None
) -> Fingerprint:
    """Of a fit's inputs, with their scores and concepts."""
    size = np.prod(getattr(inputs.take(np.arange(1)).for_model(), "shape", (1,))[1:])
    kept = Fingerprint.positions(scores, int(size), codes)
    return Fingerprint(inputs.take(kept).for_model(), scores[kept], logged_as)
