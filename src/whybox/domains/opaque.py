"""Inputs that whybox cannot look into. A user's encoder reads them, and a user's editor edits them."""

from dataclasses import dataclass
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd

from whybox.core.domain import Domain, Inputs
from whybox.io.frames import row_count, take
from whybox.tags import stored


@dataclass(frozen=True, eq=False)
class AsGiven(Inputs):
    given: Any

    @property
    def index(self) -> pd.Index:
        return self.given.index if hasattr(self.given, "iloc") else pd.RangeIndex(row_count(self.given))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(take(self.given, rows))

    def for_user(self) -> Any:
        return self.given

    def differences(self, edited: Self) -> np.ndarray:
        """An input that is no array of numbers is one piece."""
        if hasattr(self.given, "shape"):
            return super().differences(edited)
        pairs = zip(self.given, edited.given, strict=True)
        return np.array([[joblib.hash(old) != joblib.hash(new)] for old, new in pairs])


@stored("opaque")
@dataclass(frozen=True)
class Opaque(Domain):
    def open(self, X: Any) -> AsGiven:
        return AsGiven(self.load(X))
