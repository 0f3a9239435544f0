"""An object with scikit-learn's methods, whose meaning is read from the estimators inside it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, is_regressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.svm import SVC, NuSVC

from whybox.blackbox.adapters.nesting import answering, booster_adapter, column_types, receiving
from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter, attributes_of, call_by_name, name_of
from whybox.errors import WhyboxError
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
        return self._predict if apart else None

    def __call__(self, batch: Any) -> Any:
        answers = self._ask(self.method, batch)
        return self._present(answers) if self.outputs else answers[:, 1] if self.raw else answers

    def _predict(self, batch: Any) -> Any:
        answers = self._ask("predict", batch)
        return self._chosen(answers) if self.outputs else answers

    def _ask(self, method: str, batch: Any) -> Any:
        batch = self.feeder.conformed(batch) if self.feeder and is_frame(batch) else batch
        return call_by_name(call := getattr(self.model, method), batch, call)

    def _present(self, answers: Any) -> Any:
        """Rows × labels, from a model of several outputs."""
        if not isinstance(answers, list):
            return self._chosen(answers) if self.method == "predict" else answers
        if self.method == "predict_log_proba":
            return np.column_stack([each[:, -1] - each[:, 0] for each in answers])
        return np.column_stack([each[:, -1] for each in answers]) * _hold(self.outputs)

    def _chosen(self, answers: Any) -> np.ndarray:
        answers = answers.toarray() if hasattr(answers, "toarray") else np.asarray(answers)
        return (answers == np.array([each[-1] for each in self.outputs])) & _hold(self.outputs)

    def _kind(self, last: Any, boosted: str | None) -> str | None:
        if _regresses(self.model) or boosted == "quantity":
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


def _regresses(model: Any) -> bool:
    if isinstance(model, BaseEstimator) and is_regressor(model):
        return True
    return getattr(model, "_estimator_type", None) == "regressor"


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


def _hold(outputs: list[np.ndarray]) -> np.ndarray:
    """Tell of each output whether its last class means that the label holds: not if training saw only 0."""
    return np.array([len(classes) > 1 or bool(classes[0]) for classes in outputs])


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
