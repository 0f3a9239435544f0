"""An object with scikit-learn's methods, whose meaning is read from the estimators and boosters inside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import FeatureUnion
from sklearn.svm import SVC, NuSVC

from whybox.blackbox.adapters.boosters import booster_adapter
from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter, attributes_of, call_by_name, name_of
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.frames import is_frame

METHODS = {
    "predict_proba": "probabilities",
    "predict_log_proba": "logits",
    "decision_function": "logits",
    "predict": "labels",
}


class Estimator(ModelAdapter):
    """Asked by `method`. Left out, that is predict_proba if it has one, beside predict for its decisions."""

    def __init__(self, model: Any, method: str | None = None) -> None:
        self.model, self.whole = model, method is None
        self.method = method or ("predict_proba" if hasattr(model, "predict_proba") else "predict")
        self.feeder = booster_adapter(receiving(model))
        chain = answering(model)
        last = booster_adapter(chain[-1])
        inner = last.declared if last else Declaration("")
        # XGBClassifier gives a raw margin m as the probabilities 1 − m and m.
        self.raw = self.method == "predict_proba" and inner.kind == "logits" and inner.threshold is not None
        own = attributes_of(model)
        self.outputs = _outputs(chain[-1])
        kind = self._kind(chain[-1], inner.kind)
        self.declared = replace(
            own,
            name=name_of(model if self.whole else getattr(model, self.method)),
            kind=kind,
            one_against_all=inner.one_against_all,
            classes=None if str(kind).startswith("multilabel") else own.classes,
            threshold=_threshold(chain, inner.threshold) if self.whole and kind != "labels" else None,
            columns=self.feeder.declared.columns if self.feeder else own.columns,
            respelled=self.feeder is not None,
            column_types=column_types(model),
        )

    @property
    def decide(self) -> Callable[[Any], Any] | None:
        apart = self.whole and self.method != "predict" and hasattr(self.model, "predict")
        return partial(self._ask, "predict") if apart else None

    def __call__(self, batch: Any) -> Any:
        return self._ask(self.method, batch)

    def _ask(self, method: str, batch: Any) -> Any:
        batch = self.feeder.conformed(batch) if self.feeder and is_frame(batch) else batch
        answers = call_by_name(call := getattr(self.model, method), batch, call)
        if not self.outputs:
            return answers[:, 1] if self.raw and method == self.method else answers
        # Of several outputs, the last class means that the label holds, unless training saw only 0.
        holds = np.array([len(classes) > 1 or bool(classes[0]) for classes in self.outputs])
        if method == "predict":
            answers = answers.toarray() if hasattr(answers, "toarray") else np.asarray(answers)
            return (answers == np.array([classes[-1] for classes in self.outputs])) & holds
        if method == "predict_log_proba" and isinstance(answers, list):
            return np.column_stack([each[:, -1] - each[:, 0] for each in answers])
        return np.column_stack([e[:, -1] for e in answers]) * holds if isinstance(answers, list) else answers

    def _kind(self, last: Any, boosted: str | None) -> str | None:
        regresses = isinstance(self.model, BaseEstimator) and is_regressor(self.model)
        if regresses or getattr(self.model, "_estimator_type", None) == "regressor" or boosted == "quantity":
            return "quantity"
        kind = METHODS[self.method]
        custom = self.raw or callable(getattr(last, "objective", None))
        if self.method == "predict_proba" and boosted == "logits" and custom:
            kind = "logits"
        several = getattr(last, "out_activation_", None) == "logistic" and last.n_outputs_ > 1
        if self.outputs or several or getattr(last, "multilabel_", False) or "multilabel" in str(boosted):
            return "multilabel-logits" if kind == "logits" or boosted == "multilabel-logits" else "multilabel"
        pairwise = getattr(last, "decision_function_shape", None) == "ovo"
        if self.method == "decision_function" and pairwise and len(getattr(last, "classes_", [])) > 2:
            raise WhyboxError(
                "This decision_function gives one-against-one margins: one for each pair of classes, not for "
                "each class. Pass the model itself, or set decision_function_shape='ovr'."
            )
        return None if kind == "labels" and not hasattr(self.model, "classes_") else kind


def _outputs(model: Any) -> list[np.ndarray]:
    """The classes of each output, if the model has several."""
    classes = getattr(model, "classes_", None)
    if not isinstance(classes, list) or not classes or np.ndim(classes[0]) == 0:
        return []
    if max(map(len, classes)) > 2:
        raise WhyboxError(
            f"This model has {len(classes)} outputs, some of more than two classes. Explain one output at a "
            "time, through a function such as lambda X: model.predict_proba(X)[0]."
        )
    return classes


def _threshold(chain: list[Any], boosted: float | None) -> float | None:
    """The outermost one, as a probability of the second class."""
    for each in chain:
        if not hasattr(each, "classes_") or not hasattr(each, "predict_proba"):
            return None
        if isinstance(each, SVC | NuSVC) and len(each.classes_) == 2:
            return float(expit(each._probB[0]))  # Platt's sigmoid, at a margin of 0
        if isinstance(each, TunedThresholdClassifierCV):
            cut, positive = each.best_threshold_, each._curve_scorer._get_pos_label()
        elif isinstance(each, FixedThresholdClassifier):
            cut, positive = each.threshold, each.pos_label
        else:
            continue
        if cut == "auto":
            cut = 0.5
        elif each.response_method == "decision_function":
            cut = expit(cut)
        return float(np.nextafter(1 - cut, 2) if positive == each.classes_[0] else cut)
    return boosted


def answering(model: Any) -> list[Any]:
    """From `model` inwards, the estimators whose scores it passes on unchanged."""
    inner = model.steps[-1][1] if _has_steps(model) else _wrapped(model)
    return [model] if inner is None else [model, *answering(inner)]


def receiving(model: Any) -> Any:
    """The innermost estimator that gets the rows as they came."""
    if _has_steps(model):
        inner = model.steps[0][1]
    elif isinstance(model, CalibratedClassifierCV) and hasattr(model, "calibrated_classifiers_"):
        inner = model.calibrated_classifiers_[0].estimator
    elif isinstance(model, TransformedTargetRegressor):
        inner = getattr(model, "regressor_", None)
    elif isinstance(model, OneVsRestClassifier | MultiOutputClassifier):
        inner = getattr(model, "estimators_", [None])[0]
    else:
        inner = _wrapped(model)
    return model if inner is None else receiving(inner)


def column_types(model: Any) -> dict[str, ColumnType]:
    """What the encoders and boosters that first get each column say of it."""
    first = receiving(model)
    if booster := booster_adapter(first):
        return booster.declared.column_types
    parts = list(getattr(first, "named_estimators_", {}).values())
    if isinstance(first, ColumnTransformer):
        parts = [part for _, part, _ in getattr(first, "transformers_", [])]
    elif isinstance(first, FeatureUnion):
        parts = [part for _, part in first.transformer_list]
    elif getattr(first, "is_categorical_", None) is not None:  # histogram gradient boosting
        parts = [first._preprocessor]
    if parts:
        return {name: kind for part in parts for name, kind in column_types(part).items()}
    if isinstance(first, SimpleImputer) and hasattr(first, "statistics_"):
        later = (getattr(step, "categories_", []) for _, step in getattr(model, "steps", []))
        encoded = next((each for each in later if len(each) == len(first.statistics_)), None)
        held = encoded or [[each] for each in first.statistics_]
    else:
        held = getattr(first, "categories_", [])
    columns = zip(getattr(first, "feature_names_in_", []), held, strict=False)
    words = {name: tuple(each for each in values if isinstance(each, str)) for name, values in columns}
    return {name: ColumnType("text", values=each, complete=True) for name, each in words.items() if each}


def _has_steps(model: Any) -> bool:
    return isinstance(getattr(model, "steps", None), list)


def _wrapped(model: Any) -> Any:
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return getattr(model, "estimator_", model.estimator)
    return getattr(model, "best_estimator_", None)
