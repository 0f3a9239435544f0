"""The fronts of gradient boosters. Left alone, these take columns by position and categories by code."""

from typing import Any, TypeAlias

from whybox.blackbox.fronts.catboost_model import CatBoostModel
from whybox.blackbox.fronts.lightgbm_model import LightGBMModel
from whybox.blackbox.fronts.xgboost_model import XGBoostModel

Booster: TypeAlias = LightGBMModel | XGBoostModel | CatBoostModel
BOOSTERS: dict[str, type[Booster]] = {
    "lightgbm.Booster": LightGBMModel,
    "lightgbm.LGBMModel": LightGBMModel,
    "xgboost.Booster": XGBoostModel,
    "xgboost.XGBModel": XGBoostModel,
    "catboost.CatBoost": CatBoostModel,
}


def booster_front(model: Any) -> Booster | None:
    """None for any other model, and for a user's subclass, which may answer in its own way."""
    library = type(model).__module__.partition(".")[0]
    names = (f"{library}.{base.__name__}" for base in type(model).__mro__)
    return next((BOOSTERS[name](model) for name in names if name in BOOSTERS), None)
