"""Results about concepts on images. Pixels are N × C × H × W, from 0 to 1; M is the number of concepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import percent
from whybox.results.display import Tabular
from whybox.tags import stored

LEAST_SHARE = 0.1  # a rarer transition is neither printed nor drawn


@dataclass(frozen=True, eq=False, repr=False)
class Flips:
    """Each concept of each image flipped, on the real image and on its reconstruction."""

    classes: np.ndarray  # K
    concepts: pd.DataFrame  # N × M, 0 or 1
    images: np.ndarray
    edits: np.ndarray  # N × M × C × H × W
    before: np.ndarray  # N × K
    after: np.ndarray  # N × M × K
    expected: np.ndarray  # N: the class of the image's own pattern of concepts, or -1
    claims: np.ndarray  # N × M: the class that the flip should give, known before the model is asked; or -1
    decoded: np.ndarray  # as `images`
    decoded_edits: np.ndarray  # as `edits`
    decoded_before: np.ndarray  # N × K
    decoded_after: np.ndarray  # N × M × K
    measured_on: str
    output: Output  # `expected` and `claims` are positions among its groups
    achieved: np.ndarray | None = None  # N × M: whether the edit shows the other value
    discounted: np.ndarray | None = None  # N × M: as in `Decisive`, for each removal
    descriptions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Transitions(Tabular):
    """`shares[concept, value, u, v]`: the share of class u that is class v once the concept has the value."""

    classes: np.ndarray
    concept_names: list[str]
    shares: np.ndarray  # M × values × K × K, on edits of the real inputs
    decoded_shares: np.ndarray  # the same on reconstructions, as Tran et al. measure it
    measured_on: str
    descriptions: Mapping[str, str]
    values: list[list[Any]]  # of each concept

    def to_frame(self) -> pd.DataFrame:
        lines = [
            (name, value, *self.classes[[u, v]], self.shares[k, at, u, v], self.decoded_shares[k, at, u, v])
            for k, name in enumerate(self.concept_names)
            for at, value in enumerate(self.values[k])
            for u, v in np.ndindex(self.shares.shape[2:])
        ]
        columns = ["concept", "value", "from", "to", "share", "decoded_share"]
        return pd.DataFrame(lines, columns=columns).assign(measured_on=self.measured_on)

    def _printed(self) -> tuple[pd.DataFrame, list[str]]:
        frame = self.to_frame()
        return frame[(frame["from"] != frame["to"]) & (frame["share"] >= LEAST_SHARE)], []


@dataclass(frozen=True, eq=False, repr=False)
class Variants(Tabular):
    """V variants, each swept over S steps on R example images. The first M belong to the concepts."""

    classes: np.ndarray
    names: list[str]  # V
    steps: np.ndarray  # V × S
    images: np.ndarray  # V × R × S × C × H × W
    probabilities: np.ndarray  # V × R × S × K
    measured_on: str
    output: Output
    descriptions: Mapping[str, str]

    def to_frame(self) -> pd.DataFrame:
        variant, example, step = np.indices(self.probabilities.shape[:3]).reshape(3, -1)
        table = {"variant": np.array(self.names)[variant], "example": example}
        table["value"] = self.steps[variant, step]
        table["class"] = self.output.decision(self.probabilities).ravel()
        return pd.DataFrame(table).assign(measured_on=self.measured_on)


@stored("ignored")
@dataclass(frozen=True, eq=False, repr=False)
class Ignored:
    """Something that goes with a class in the images, but that the black box does not use."""

    description: str
    goes_with: Any  # the class that has the most ink there
    changed: float  # the share of answers that changed when it was swapped for another class's
    region: np.ndarray  # h × w, bool, at the generator's size; empty if it has no fixed place
    tried: str = "swapping"
    control: float | None = None  # the same for a removal in the wrong place, if edits leave a trace
    cutouts: list[np.ndarray] = field(default_factory=list)  # real examples of a part: h × w × 3 bytes

    @property
    def evidence(self) -> str:
        control = "" if self.control is None else f", and an edit in the wrong place {percent(self.control)}"
        return f"{self.tried} it changed {percent(self.changed)} of the answers{control}"

    def __repr__(self) -> str:
        return f"[{self.description}] goes with {self.goes_with}, but the model ignores it: {self.evidence}."


@stored("fit-record")
@dataclass(frozen=True, eq=False, repr=False)
class FitRecord:
    """What a discovery saw of the black box, kept for the audit."""

    witnesses: np.ndarray  # uint8 images that no loss saw; at the generator's size if the images are large
    witness_labels: np.ndarray
    class_counts: np.ndarray
    repeatable: float  # the share of images that got the same class when asked twice
    predictable: float  # 0 if the answers cannot be predicted from the images, 1 if they always can
    cues: int  # how many concepts are marks or tints, which an image plainly has or lacks
    dropped: int  # candidates that added no information flow
    consistency: float | None = None  # between the fit's runs
    images: int = 0
    queries: int = 0
    seed: int = 0
    is_cue: tuple[bool, ...] = ()  # for each concept
    removals_changed: float | None = None  # the share of the candidates' removals that changed the class
    controls_changed: float | None = None
