"""Tell a booster of LightGBM, XGBoost or CatBoost by its class's name, so that no library is imported."""

from collections.abc import Callable
from typing import Any

from whybox.blackbox.adapters.catboost_model import CatBoostModel
from whybox.blackbox.adapters.columns import Booster
from whybox.blackbox.adapters.lightgbm_model import LightGBMModel
from whybox.blackbox.adapters.xgboost_model import XGBoostModel
from whybox.errors import WhyboxError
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
