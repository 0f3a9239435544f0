"""The planted worlds. Concepts are a to e, and a decoy that goes with them but shows nowhere."""

from dataclasses import dataclass, field

DECOY = "decoy"


@dataclass(frozen=True)
class Plan:
    """Weights are in log-odds. Each seed varies them by a fifth or so, and deals the features anew."""

    edges: dict[tuple[str, str], float]
    effects: dict[tuple[str, ...], float]  # on the outcome, of a concept or of a product of two
    sizes: dict[str, int] = field(default_factory=dict)  # of the concepts that are not binary
    outside: float = 0.0  # the weight of a cause that is no concept, and shifts features of its own
    covariate: float = (
        0.0  # the weight of the column "age" on the concepts a, b and the decoy, and on the outcome
    )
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
