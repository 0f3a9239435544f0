"""The process behind a planted world: from noise to concepts, from concepts to features and to an outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from whybox.samples.plans import DECOY, Plan

NAMES = ["a", "b", "c", "d", "e", DECOY]
FEATURES, SHIFTED = 30, 4
CATEGORIES = np.array(["north", "east", "south", "west"])


@dataclass(frozen=True)
class Noise:
    """All that is particular to each row. A true what-if runs the process again on the same noise."""

    gumbel: np.ndarray  # rows × concepts × values
    features: np.ndarray
    outside: np.ndarray
    age: np.ndarray


class Process:
    def __init__(self, plan: Plan, noise: float, rng: np.random.Generator) -> None:
        self.plan, self.deviation = plan, noise
        self.sizes = [plan.sizes.get(name, 2) for name in NAMES]
        self.edges = {edge: weight * rng.uniform(0.8, 1.2) for edge, weight in plan.edges.items()}
        self.effects = {term: weight * self._per_class(rng) for term, weight in plan.effects.items()}
        self.shifts = np.zeros((len(NAMES) + 1, max(self.sizes), FEATURES))  # the last is the outside cause's
        for k, size in enumerate([*self.sizes, 2]):
            chosen = rng.choice(FEATURES, SHIFTED, replace=False)
            for value in range(1, size):
                self.shifts[k, value, chosen] = rng.choice([-1, 1], SHIFTED) * rng.uniform(0.8, 1.2, SHIFTED)
        self.shifts[NAMES.index(DECOY)] = 0

    def _per_class(self, rng: np.random.Generator) -> np.ndarray:
        classes = self.plan.classes
        return np.array([0, rng.uniform(0.8, 1.2)]) if classes == 2 else rng.normal(0, 1, classes)

    def noise(self, rows: int, rng: np.random.Generator) -> Noise:
        gumbel = rng.gumbel(size=(rows, len(NAMES), max(self.sizes)))
        features = rng.normal(0, self.deviation, (rows, FEATURES))
        return Noise(gumbel, features, rng.normal(size=rows), rng.normal(size=rows))

    def _level(self, codes: np.ndarray, name: str) -> np.ndarray:
        return codes[:, NAMES.index(name)] / (self.sizes[NAMES.index(name)] - 1)

    def logits(self, k: int, codes: np.ndarray, noise: Noise) -> np.ndarray:
        push = self.plan.prevalence + self.plan.covariate * noise.age * (NAMES[k] in ("a", "b", DECOY))
        for (cause, effect), weight in self.edges.items():
            push = push + weight * (self._level(codes, cause) - 0.5) * (effect == NAMES[k])
        return push[:, None] * np.linspace(0, 1, self.sizes[k])

    def concepts(self, noise: Noise, do: dict[int, int]) -> np.ndarray:
        codes = np.zeros(noise.gumbel.shape[:2], dtype=int)
        for k, size in enumerate(self.sizes):
            codes[:, k] = do.get(k, (self.logits(k, codes, noise) + noise.gumbel[:, k, :size]).argmax(axis=1))
        return codes

    def redrawn(self, noise: Noise, rng: np.random.Generator) -> Noise:
        """Other noise that gives each row the same concepts (Maddison, Tarlow and Minka's top-down draw)."""
        codes, gumbel = self.concepts(noise, {}), np.zeros_like(noise.gumbel)
        for k, size in enumerate(self.sizes):
            logits = self.logits(k, codes, noise)
            top = logsumexp(logits, axis=1, keepdims=True) + rng.gumbel(size=(len(codes), 1))
            below = -np.logaddexp(-top, -(logits + rng.gumbel(size=logits.shape)))
            gumbel[:, k, :size] = np.where(np.arange(size) == codes[:, [k]], top, below) - logits
        return Noise(gumbel, noise.features, noise.outside, noise.age)

    def table(self, codes: np.ndarray, noise: Noise) -> pd.DataFrame:
        values = noise.features + bool(self.plan.outside) * noise.outside[:, None] * self.shifts[-1, 1] / 2
        for k in range(len(NAMES)):
            values += self.shifts[k, codes[:, k]]
        frame = pd.DataFrame(values, columns=[f"x{at}" for at in range(FEATURES)])
        if self.plan.discrete_features:
            for name in frame.columns[::3]:
                frame[name] = pd.Categorical.from_codes(np.digitize(frame[name], [-0.5, 0, 0.5]), CATEGORIES)
            for name in frame.columns[1::3]:
                frame[name] = (2 * frame[name]).round().astype(int)
        return frame.assign(age=(50 + 12 * noise.age).round(1)) if self.plan.covariate else frame

    def labels(self, codes: np.ndarray) -> pd.DataFrame:
        columns = zip(NAMES, codes.T, strict=True)
        return pd.DataFrame({name: np.array(self.values(name))[column] for name, column in columns})

    def values(self, name: str) -> list:
        size = self.sizes[NAMES.index(name)]
        return [0, 1] if size == 2 else [f"{name}{value}" for value in range(size)]

    def outcomes(self, codes: np.ndarray, noise: Noise, rng: np.random.Generator) -> np.ndarray:
        shared = self.plan.outside * noise.outside + self.plan.covariate * noise.age
        logits = shared[:, None] * np.linspace(0, 1, self.plan.classes)
        for term, weights in self.effects.items():
            logits = logits + np.prod([self._level(codes, name) for name in term], axis=0)[:, None] * weights
        shares = np.full(self.plan.classes, 1 / self.plan.classes)
        shares = np.array([1 - self.plan.positives, self.plan.positives]) if len(shares) == 2 else shares
        for _ in range(10):
            logits += np.log(shares / softmax(logits, axis=1).mean(axis=0))
        return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
