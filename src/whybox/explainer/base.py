"""The methods that both explainers have. Each opens the inputs, reads their concepts, and asks the engine."""

from collections.abc import Iterable, Iterator, Mapping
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
from whybox.domains.table.constraints import FittedConstraints
from whybox.engine import results
from whybox.engine.causal import another_model
from whybox.engine.controls import with_controls
from whybox.engine.decisive import decisive
from whybox.engine.effects import effects
from whybox.engine.engine import Engine, Model
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError, as_list, check_count, check_renaming
from whybox.explainer import alignment
from whybox.explainer.gaps import gaps
from whybox.explainer.groups import Groups, separated
from whybox.explainer.mistakes import mistakes
from whybox.explainer.reasons import principal_reasons, warn_of_remainder
from whybox.io.concepts import Vocabulary
from whybox.io.images import ImageFormat
from whybox.io.parts import packed, unpacked
from whybox.outputs import Output
from whybox.protocols import State
from whybox.results import BLACK_BOX, Decisive, Explanations, Ignored, Reasons, Recourse, WhatIf

Fitted = TypeVar("Fitted", bound=Fit)


class BaseExplainer(BaseEstimator, Generic[Fitted]):
    """Every method takes `concepts=`, labels that replace predicted ones, and `scores=`, logged scores."""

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
    ignored_: list[Ignored]
    removals_: pd.DataFrame
    suggested_names_: dict[str, str]

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy that shares the model, the encoder and the editor, so that they stay fitted."""
        given, shared = self.get_params(deep=False), ("model", "encoder", "editor")
        return type(self)(
            **{n: each if n in shared else clone(each, safe=False) for n, each in given.items()}
        )

    def transform(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Each input's concepts: 0 or 1, or a category."""
        query = self._engine(X, concepts, scores, scored=False).query
        return self._fit.vocabulary.decode(query.codes, query.inputs.index)

    def locate(self, X: Any, *, concepts: Any = None, scores: Any = None) -> dict[str, Any]:
        """Where each concept lives: a list of columns for a table, or a boolean mask for each image.

        An edit that removes a concept changes nothing outside its place and those of its descendants.
        """
        query, fit = self._engine(X, concepts, scores, scored=False).query, self._fit
        return {
            n: fit.concepts.locate(query.inputs, query.codes, k) for k, n in enumerate(self.concept_names_)
        }

    def what_if(
        self, X: Any, changes: Mapping[str, Any], *, concepts: Any = None, scores: Any = None
    ) -> WhatIf:
        """The scores had these concepts been set so, with their descendants following."""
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
    ) -> Explanations:
        """Every single what-if of every input. `threshold` and `immutable` replace the constructor's."""
        names = as_list(self.immutable if immutable is None else immutable)
        fixed = [self._fit.vocabulary.position(name) for name in names]
        return self._explain(self._engine(X, concepts, scores, threshold=threshold), fixed)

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
        """The mean effect of each value against the concept's reference value, with a 90% interval.

        A "total" effect lets descendants follow, and a "direct" one holds the other concepts. `scale` is
        "probability", "log-odds", or "threshold" for the share of inputs that are given the class. A
        quantity's effects are in its own units. `by`, a column's name or a value for each input, adds the
        column `group`: each group's effects are those of its inputs alone.
        """
        scaled = self._output.scale(scale_name(scale))
        if by is None:
            engine = self._engine(X, concepts, scores)
            weights = alignment.weights_of(sample_weight, engine.query.inputs.source)
            return effects(self._fit, engine, *scaled, weights)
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
        """Each concept's share of the gap in mean score between each group and `against`, largest first.

        The share is the part of the gap that closes when both groups are edited to have the concept as often
        as they do together, with its descendants following. Shares need not add up to 1, and are NaN where
        the gap's own interval holds 0. `against` is by default the largest group; `by` is as for `effects`.
        The 90% intervals are from the choice of inputs, with the graph and the edits as they were fitted.
        """
        scaled = self._output.scale(scale_name(scale))[0]
        groups, parts = self._grouped(X, by, concepts, scores, sample_weight)
        return gaps(self._fit, groups, parts, scaled, against)

    def predict_proba(self, X: Any, *, concepts: Any = None, scores: Any = None) -> np.ndarray:
        """Class probabilities from the concepts and the context alone, without the row's remainder."""
        self._require_own_model("A score from the concepts alone")
        predicted = self._engine(X, concepts, scores, scored=False).world.predicted
        if predicted is None:
            raise WhyboxError("A discovery has no score from its concepts alone. Fit a ConceptSCM to them.")
        return predicted

    def attributions(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Rows × concepts: Σ over the values of |P(y | do(value)) − P(y)|. y is the decided class."""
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
        """For each input whose decision is `against`, up to `top` traits that it has and whose change helps.

        `effect` is how far the score moves away from that decision when the concept alone changes.
        `unexplained` is the share of the decision's margin that is left when all such traits change: 0 if
        that turns it. With `keep_empty`, an adverse decision that has no reason gets a line of rank 0.
        """
        return self._reasons(X, against, top, keep_empty, concepts, scores).to_frame()

    def recourse(self, X: Any, to: Any, *, concepts: Any = None, scores: Any = None) -> Recourse:
        """The fewest and smallest changes to each row of a table with which the model's decision is `to`.

        It changes only the columns that `constraints` free, by `may_change`, `only_up` or `only_down`.
        """
        if self._output.decimals is not None and self._output.threshold is None:
            self._require_own_model("Without a threshold, what counts as low or high")
        immutable = [self._fit.vocabulary.position(name) for name in as_list(self.immutable)]
        return self._fit.recourse(self._engine(X, concepts, scores), to, immutable)

    def decisive(self, X: Any, most: int = 3, sufficient: bool = True) -> Decisive:
        """For each input, the fewest concepts whose removal changes the class, and that alone keep it.

        A set has up to `most` concepts. A removal counts only if it beats the same edit in the wrong place,
        and does not merely lead to what the model says of a blank input.
        """
        self._vocabulary("remove")
        return decisive(self._fit, self._engine(X), check_count("most", most, 1, 6), sufficient)

    def mistakes(self, X: Any, y: Any) -> pd.DataFrame:
        """Rank the concepts by how many of the model's mistakes their removal mends, beyond its control.

        `y` holds the true classes. `broken` counts the right answers that the removal loses.
        """
        return mistakes(self._engine(X), y, self._vocabulary("remove").names, self.descriptions_)

    def rename(self, mapping: Mapping[str, str]) -> Self:
        vocabulary = self._fit.vocabulary
        renamed = Vocabulary(check_renaming(vocabulary.names, mapping), vocabulary.values)
        return self._adopt(self._renamed(renamed), self.blackbox_)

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

    def _explain(self, engine: Engine, immutable: list[int]) -> Explanations:
        return with_controls(engine, results.explanations(self._fit, engine, immutable))

    def _reasons(
        self, X: Any, against: Any, top: int, keep_empty: bool, concepts: Any = None, scores: Any = None
    ) -> Reasons:
        self._require_own_model("Which traits count as reasons")
        self._vocabulary("give as a reason")
        engine = self._engine(X, concepts, scores)
        reasons = principal_reasons(
            self._fit, engine, engine.output.position(against), check_count("top", top, 1)
        )
        warn_of_remainder(reasons, self.completeness_)
        return replace(reasons, keep_empty=keep_empty)

    def _renamed(self, vocabulary: Vocabulary) -> Fitted:
        return replace(self._fit, vocabulary=vocabulary)

    def _adopt(self, fit: Fitted, box: BlackBox | None) -> Self:
        fit = replace(fit, domain=fit.domain.beside(box)) if box else fit
        self._fitted, self._domain, self.blackbox_ = fit, fit.domain, box
        self.__dict__.update(fit.attributes, constraints_=fit.constraints or FittedConstraints())
        if self._is_another:  # what the fit measured does not hold for this model
            self.flows_[:], self.completeness_ = np.nan, np.nan
            self.ignored_, self.removals_ = [], self.removals_[:0]
        return self

    _box_state: State | None = None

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
        return black_box(self.blackbox_, self._fit.output) if self.blackbox_ else self._fit.stand_in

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
        self, X: Any, concepts: Any = None, scores: Any = None, *, scored: bool = True, threshold: Any = None
    ) -> Engine:
        """The one entry for a user's inputs: open them, ask the model, read the concepts, and abduct.

        Unless `scored`, the model is asked only if reading needs it.
        """
        query = self._fit.query(*self._scored(self._fit.domain.open(X), concepts, scores, scored))
        return self._fit.engine(
            query, self._model, self._output.threshold if threshold is None else threshold
        )

    def _grouped(
        self, X: Any, by: Any, concepts: Any, scores: Any, sample_weight: Any
    ) -> tuple[Groups, Iterator[tuple[Engine, np.ndarray]]]:
        """The groups; and for each, the engine and the weights that its inputs alone would get."""
        fit, (X, by) = self._fit, separated(self._fit.domain, X, by)
        inputs = fit.domain.open(X)
        weights = alignment.weights_of(sample_weight, inputs.source)
        groups = Groups.of(by, inputs.source, weights)
        _, labels, before = self._scored(inputs, concepts, scores, True)

        def part(at: np.ndarray) -> tuple[Engine, np.ndarray]:
            query = fit.query(inputs.take(at), labels[at], None if before is None else before[at])
            return fit.engine(query, self._model, self._output.threshold), weights[at]

        return groups, map(part, groups.members)

    def _scored(
        self, inputs: Inputs, concepts: Any, scores: Any, scored: bool
    ) -> tuple[Inputs, np.ndarray, np.ndarray | None]:
        """The inputs with their labels, -1 where there is none, and their scores."""
        fit, model, names = self._fit, self._model, self._fit.vocabulary.names
        labels = np.full((len(inputs), len(names)), -1, dtype=np.int8)
        if concepts is not None:
            alignment.refuse_new_rules(concepts, self.rules_)
            labels = fit.vocabulary.encode(alignment.label_frame(concepts, inputs.source, names))
        before = None
        if scores is not None:
            kind = (not self.blackbox_ and self.output_kind) or fit.output.logged_as
            before = alignment.score_matrix(scores, inputs.source, kind, self.classes_)[0]
        if model and (scored or fit.causal.needs_scores):
            logged, before = before, model.ask(inputs)
            if logged is not None and self.blackbox_:
                alignment.compare_scores(logged, before)
        return inputs, labels, before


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

    return Model(ask, BLACK_BOX, box.is_another, box.noise)


def fingerprint(
    inputs: Inputs, scores: np.ndarray, codes: np.ndarray, logged_as: list[str] | None = None
) -> Fingerprint:
    """Of a fit's inputs, with their scores and concepts."""
    size = np.prod(getattr(inputs.take(np.arange(1)).for_model(), "shape", (1,))[1:])
    kept = Fingerprint.positions(scores, int(size), codes)
    return Fingerprint(inputs.take(kept).for_model(), scores[kept], logged_as)
