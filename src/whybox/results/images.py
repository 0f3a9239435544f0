"""Results about concepts on images. Pixels are N × C × H × W, from 0 to 1; M is the number of concepts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Flips:
    """Each concept of each image flipped, on the real image and on its reconstruction."""

    classes: np.ndarray  # K
    concepts: pd.DataFrame  # N × M, 0 or 1
    images: np.ndarray
    edits: np.ndarray  # N × M × C × H × W
    before: np.ndarray  # N × K
    after: np.ndarray  # N × M × K
    claims: np.ndarray  # N × M: the class that the flip should give, known before the model is asked; or -1
    decoded: np.ndarray  # as `images`
    decoded_edits: np.ndarray  # as `edits`
    decoded_before: np.ndarray  # N × K
    decoded_after: np.ndarray  # N × M × K
    measured_on: str


@dataclass(frozen=True, eq=False, repr=False)
class Transitions:
    """`shares[concept, value, u, v]`: the share of class u that is class v once the concept has the value."""

    classes: np.ndarray
    concept_names: list[str]
    shares: np.ndarray  # M × 2 × K × K, on edits of the real images
    decoded_shares: np.ndarray  # the same on reconstructions, as Tran et al. measure it
    measured_on: str

    def to_frame(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [self.concept_names, [0, 1], list(self.classes), list(self.classes)],
            names=["concept", "value", "from", "to"],
        )
        columns = {"share": self.shares.ravel(), "decoded_share": self.decoded_shares.ravel()}
        return pd.DataFrame(columns, index).reset_index().assign(measured_on=self.measured_on)

    def __repr__(self) -> str:
        frame = self.to_frame()
        return str(frame[(frame["from"] != frame["to"]) & (frame["share"] >= 0.1)].reset_index(drop=True))


@dataclass(frozen=True, eq=False, repr=False)
class Variants:
    """V variants, each swept over S steps on R example images. The first M belong to the concepts."""

    classes: np.ndarray
    names: list[str]  # V
    steps: np.ndarray  # V × S
    images: np.ndarray  # V × R × S × C × H × W
    probabilities: np.ndarray  # V × R × S × K
    measured_on: str

    def to_frame(self) -> pd.DataFrame:
        variant, example, step = np.indices(self.probabilities.shape[:3]).reshape(3, -1)
        return pd.DataFrame(
            {
                "variant": np.array(self.names)[variant],
                "example": example,
                "value": self.steps[variant, step],
                "class": self.classes[self.probabilities.argmax(-1).ravel()],
                "measured_on": self.measured_on,
            }
        )

    def __repr__(self) -> str:
        return str(self.to_frame())
