"""The estimators inside scikit-learn's pipelines, searches and other wrappers, boosters among them."""

from collections.abc import Callable
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import FeatureUnion

from whybox.blackbox.adapters.catboost_model import CatBoostModel
from whybox.blackbox.adapters.columns import Booster
from whybox.blackbox.adapters.lightgbm_model import LightGBMModel
from whybox.blackbox.adapters.xgboost_model import XGBoostModel
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.frames import library_of

BOOSTERS: dict[str, Callable[[Any], Booster]] = {
    "lightgbm.Booster": LightGBMModel,
    "lightgbm.LGBMModel": LightGBMModel,
    "xgboost.Booster": XGBoostModel,
    "xgboost.XGBModel": XGBoostModel,
    "catboost.CatBoost": CatBoostModel,
}


def booster_adapter(model: Any) -> Booster | None:
    """None for any other model, and for a user's subclass, which may answer in its own way."""
    for name in (f"{library_of(model)}.{base.__name__}" for base in type(model).__mro__):
        if name in BOOSTERS:
            if not getattr(model, "__sklearn_is_fitted__", getattr(model, "is_fitted", lambda: True))():
                raise WhyboxError(
                    f"Expected a trained model; this {type(model).__name__} has not been fitted."
                )
            return BOOSTERS[name](model)
    return None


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
