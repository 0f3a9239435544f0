"""What classes and labels share: their scores are probabilities, or hard labels of 0 and 1."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whybox.errors import WhyboxError, unknown
from whybox.outputs.protocol import Output, Scale, unscaled

SCALES = ("probability", "log-odds", "threshold")


@dataclass(frozen=True, kw_only=True)
class Probabilities(Output):
    hard: bool
    floor: float  # probabilities are clipped here before a logarithm

    def scale(self, name: str) -> tuple[Scale, float]:
        if name not in SCALES:
            raise unknown("scale", name, SCALES)
        if name != "log-odds":
            return unscaled if name == "probability" else self._decided, 1.0
        if self.hard:
            raise WhyboxError("Hard labels have no log-odds. Use scale='probability'.")
        return self._log_odds, float(-2 * logit(self.floor))

    def _decided(self, scores: np.ndarray) -> np.ndarray:
        return np.stack([self.holds(scores, at) for at in range(len(self.names))], axis=-1).astype(float)

    def _log_odds(self, scores: np.ndarray) -> np.ndarray:
        return logit(scores.clip(self.floor, 1 - self.floor))
