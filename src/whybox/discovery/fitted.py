"""All that a fit leaves behind, and its stored form."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from whybox.concepts.switches.canvas import Canvas
from whybox.concepts.switches.filters import resize
from whybox.concepts.switches.generator import Generator
from whybox.concepts.switches.recipe import Recipe
from whybox.concepts.switches.stand_in import StandIn
from whybox.concepts.switches.texture import Textures, replaced
from whybox.data.images import ImageFormat
from whybox.protocols import State
from whybox.results import FitRecord, Ignored
from whybox.training import load_weights, seeded, weights_of


@dataclass(frozen=True, eq=False)
class Fitted:
    format: ImageFormat
    canvas: Canvas
    surrogate: StandIn
    generator: Generator | None  # None if no concept was found
    active: list[int]  # the generator's switches that are concepts
    descriptions: list[str]
    patterns: np.ndarray  # those that have a class, over the active switches
    pattern_classes: np.ndarray
    ignored: list[Ignored]
    record: FitRecord
    donors: Textures | None = None  # for colour images

    def switches(self, small: Tensor) -> Tensor:
        if self.generator is None:
            return torch.zeros(len(small), 0)
        return self.generator.switches(small)[:, self.active]

    def render(
        self, pixels: Tensor, small: Tensor, edited: Tensor, current: np.ndarray, wanted: np.ndarray
    ) -> Tensor:
        """The full images for edits on the canvas, which turn the `current` switches to the `wanted` ones."""
        blended = self.canvas.blend(pixels, small, edited)
        # A cue is plain, and its edit needs no detail.
        drawn = (current != wanted)[:, self.record.cues :]
        if self.donors and self.generator and len(rows := np.flatnonzero(drawn.any(1))):
            regions = self.generator.regions[self.active[self.record.cues :]]
            allowed = torch.tensordot(torch.tensor(drawn[rows]).float(), regions, 1).clamp_max(1)
            mask = resize(replaced(small[rows], edited[rows]) * allowed, self.canvas.full[1:])
            blended[rows] = blended[rows].lerp(
                self.donors.patchwork(self.canvas, edited[rows], wanted[rows]), mask
            )
        return blended.clamp(0, 1)

    def to_state(self) -> State:
        generator = self.generator and {
            "switches": self.generator.vae.switches,
            "recipe": asdict(self.generator.recipe),
            "weights": weights_of(self.generator),
        }
        return {
            "format": self.format.to_state(),
            "canvas": asdict(self.canvas),
            "surrogate": weights_of(self.surrogate),
            "generator": generator,
            "active": self.active,
            "descriptions": self.descriptions,
            "patterns": self.patterns,
            "pattern_classes": self.pattern_classes,
            "ignored": [asdict(each) for each in self.ignored],
            "record": asdict(self.record),
            "donors": self.donors and asdict(self.donors),
        }

    @classmethod
    def from_state(cls, state: State, classes: int) -> Self:
        canvas = Canvas(
            **state["canvas"] | {name: tuple(state["canvas"][name]) for name in ("shape", "full")}
        )
        generator, stored = None, state["generator"]
        with seeded(0):
            surrogate = StandIn(canvas.shape, classes)
            load_weights(surrogate, state["surrogate"])
            if stored:
                generator = Generator(canvas.shape, stored["switches"], Recipe(**stored["recipe"]))
                load_weights(generator, stored["weights"])
        return cls(
            ImageFormat.from_state(state["format"]),
            canvas,
            surrogate,
            generator,
            state["active"],
            state["descriptions"],
            state["patterns"],
            state["pattern_classes"],
            [Ignored(**each) for each in state["ignored"]],
            FitRecord(**state["record"]),
            Textures(**state["donors"]) if state["donors"] else None,
        )
