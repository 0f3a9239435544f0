"""The process behind a planted world: from noise to concepts, from concepts to features and to an outcome."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import softmax

DECOY = "decoy"  # a concept that goes with the others, but shows in no feature
NAMES = ["a", "b", "c", "d", "e", DECOY]
FEATURES, SHIFTED = 30, 4
CATEGORIES = np.array(["north", "east", "south", "west"])


@dataclass(frozen=True)
class Plan:
    """Weights are in log-odds. Each seed varies them by a fifth or so, and deals the features anew."""

    edges: dict[tuple[str, str], float]
    effects: dict[tuple[str, ...], float]  # on the outcome, of a concept or of a product of two
    sizes: dict[str, int] = field(default_factory=dict)  # of the concepts that are not binary
    outside: float = 0.0  # the weight of a cause that is no concept, and shifts features of its own
    covariate: float = 0.0  # the weight of the column "age" on a, b, the decoy and the outcome
    discrete_features: bool = False
    classes: int = 2
    positives: float = 0.4
    prevalence: float = 0.0  # the log-odds of a concept whose parents are middling


_EDGES = {("a", "b"): 2.0, ("a", "c"): -1.8, ("b", "d"): 2.0, ("c", "d"): 1.5, ("b", DECOY): 2.5}
_EFFECTS: dict[tuple[str, ...], float] = {("a",): 1.0, ("b",): 1.2, ("c",): -1.0, ("d",): 1.5, ("e",): 0.8}
_CHAIN = {("a", "b"): 2.2, ("b", "c"): 2.0, ("d", "e"): -2.0, ("a", DECOY): 1.5, ("d", DECOY): 1.5}

PLANS = {
    "confounded": Plan(_EDGES, _EFFECTS),
    "interaction": Plan(_CHAIN, {("a",): 0.6, ("c",): 0.8, ("e",): -1.2, ("b", "d"): 2.5}, outside=0.6),
    "outside": Plan(_EDGES, _EFFECTS, outside=1.0),
    "covariate": Plan(_CHAIN, _EFFECTS, covariate=1.0),
    "categorical": Plan(_EDGES, _EFFECTS, sizes={"a": 3, "d": 4}, discrete_features=True),
    "many classes": Plan(_EDGES, _EFFECTS, classes=4),
    "rare": Plan(_CHAIN, _EFFECTS | {("c",): 1.0}, outside=0.5, positives=0.005, prevalence=-0.7),
}
WORLDS = tuple(PLANS)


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
