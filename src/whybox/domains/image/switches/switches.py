"""A trained VAE's switches as concepts: read them, edit real images through them, and draw them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from whybox.core.candidates import NEARLY_BLANK, Placed
from whybox.domains.image.aligned import Pictures
from whybox.domains.image.metrics import control_edit
from whybox.domains.image.switches.canvas import Canvas, resize
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.recipe import Recipe
from whybox.domains.image.switches.seeds.cues import FAINTEST
from whybox.domains.image.switches.texture import Textures, replaced
from whybox.maths.magnitudes import SAMPLE
from whybox.tags import stored
from whybox.training import restored

SWEEP_STEPS, SWEEP_EXAMPLES, SWEPT_GLOBALS = 7, 4, 3
GRAIN = 0.2  # of paper: a smaller difference from its colour is no ink
SLACK = 0.02  # of an image's ink: an edit may smooth that much away without being emptier than real images
PLAIN = 0.25  # a concept's place is where its removal makes this share of its largest change


@stored("switches")
@dataclass(frozen=True, eq=False)
class Switches(Placed[Pictures]):
    canvas: Canvas
    recipe: Recipe
    weights: dict[str, np.ndarray]  # of the generator; empty if there is none
    active: list[int]  # the generator's switches that are concepts
    cues: int  # its first switches are marks or tints, whose edits need no texture
    descriptions: list[str]
    textures: Textures | None = None  # for colour images
    least_ink: float = 0.0  # that nearly every real image exceeds

    @cached_property
    def generator(self) -> Generator:
        count = len(self.weights["regions"])
        return restored(lambda: Generator(self.canvas.shape, count, self.recipe), self.weights)

    def keep(self, order: list[int]) -> Self:
        return replace(
            self,
            weights=self.weights if order else {},
            active=[self.active[at] for at in order],
            descriptions=[self.descriptions[at] for at in order],
            textures=self.textures and replace(self.textures, switches=self.textures.switches[:, order]),
        )

    def read(self, inputs: Pictures) -> np.ndarray:
        if not self.active:
            return np.zeros((len(inputs), 0), dtype=np.int8)
        return self.generator.switches(self.canvas.read(inputs))[:, self.active].numpy().astype(np.int8)

    def edit(self, inputs: Pictures, current: np.ndarray, wanted: np.ndarray) -> Pictures:
        pixels = inputs.pixels.copy()
        for rows in self.canvas.chunks(len(inputs)):
            pixels[rows] = self._moved(torch.tensor(pixels[rows]), current[rows], wanted[rows]).numpy()
        # A second removal starts from the first one's result, and so may stray from where its concept lives.
        rows = np.flatnonzero(((wanted < current).sum(axis=1) > 1) & (wanted <= current).all(axis=1))
        if len(rows):
            some, removed = inputs.take(rows), (wanted < current)[rows].T[..., None, None]
            places = [self.locate(some, current[rows], k) & gone for k, gone in enumerate(removed)]
            pixels[rows] = np.where(np.any(places, axis=0)[:, None], pixels[rows], some.pixels)
        return inputs.with_pixels(pixels)

    def control_edit(self, inputs: Pictures, current: np.ndarray, wanted: np.ndarray) -> Pictures:
        """A change that fits nowhere else, such as a tint, has the unedited image for its control."""
        return inputs.with_pixels(control_edit(inputs.pixels, self.edit(inputs, current, wanted).pixels)[0])

    def alone(self, inputs: Pictures, current: np.ndarray, kept: np.ndarray) -> Pictures:
        pixels = inputs.pixels
        change = np.abs(self.edit(inputs, current, current * ~kept).pixels - pixels).max(1, keepdims=True)
        places = change > PLAIN * change.max((2, 3), keepdims=True).clip(FAINTEST)
        return inputs.with_pixels(np.where(places, pixels, _paper(pixels)))

    def area(self, inputs: Pictures, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        return inputs.differences(self.edit(inputs, current, current * ~marked)).mean(axis=(1, 2))

    def emptied(self, inputs: Pictures, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """An edit that has as much ink as some real images do is not nearly blank."""
        own, left = (ink(each.pixels) for each in (inputs, self.edit(inputs, current, current * ~removed)))
        return left < np.minimum(NEARLY_BLANK * own, self.least_ink - SLACK * own)

    @torch.no_grad()
    def decode(self, inputs: Pictures, flipped: int | None) -> Pictures:
        posterior = self.generator.vae.encode(self.canvas.read(inputs))
        switches = posterior.switches
        if flipped is not None:
            switches[:, self.active[flipped]] = 1 - switches[:, self.active[flipped]]
        return self._drawn(switches, posterior.mean, inputs)

    @torch.no_grad()
    def sweep(self, inputs: Pictures) -> tuple[list[str], np.ndarray, Pictures]:
        vae = self.generator.vae
        posterior = vae.encode(self.canvas.read(inputs[:SAMPLE]))
        # A variant that the encoder is unsure of is one that the decoder does not use.
        shared = posterior.log_variance[:, vae.switches :].mean(0).argsort()[:SWEPT_GLOBALS].tolist()
        steps, patterns, variants = [], [], []
        for index in [*self.active, *(vae.switches + each for each in shared)]:
            switches, own = posterior.switches, index < vae.switches
            rows = _examples(switches, switches[:, index] > 0 if own else None).repeat_interleave(SWEEP_STEPS)
            switches[:, index : index + 1] = 1
            folded = self.recipe.fold_variants if own else self.recipe.fold_global
            steps.append(torch.linspace(0 if folded else -2, 2, SWEEP_STEPS))
            patterns.append(switches[rows])
            variants.append(posterior.mean[rows])
            variants[-1][:, index] = steps[-1].repeat(SWEEP_EXAMPLES)
        drawn = self._drawn(torch.cat(patterns), torch.cat(variants), inputs)
        return [f"global variant {index}" for index in shared], torch.stack(steps).numpy(), drawn

    def _drawn(self, switches: Tensor, variants: Tensor, like: Pictures) -> Pictures:
        pixels = self.canvas.enlarge(self.generator.vae.decode(switches, variants).sigmoid())
        return Pictures.drawn(pixels.numpy(), like.format)

    def _moved(self, pixels: Tensor, current: np.ndarray, wanted: np.ndarray) -> Tensor:
        """Concepts are removed first, and then added, on the canvas. The change goes to the full image."""
        small, changed = self.canvas.shrink(pixels), current != wanted
        edited = small.clone()
        for value in (0, 1):
            for column, switch in enumerate(self.active):
                rows = torch.tensor(changed[:, column] & (wanted[:, column] == value))
                if rows.any():
                    on = torch.full((int(rows.sum()),), float(value))
                    edited[rows] = self.generator.set(edited[rows], switch, on)
        blended = self.canvas.blend(pixels, small, edited)
        drawn = changed & (np.array(self.active) >= self.cues)
        if self.textures and len(at := np.flatnonzero(drawn.any(1))):
            regions = torch.tensordot(torch.tensor(drawn[at]).float(), self.generator.regions[self.active], 1)
            mask = resize(replaced(small[at], edited[at]) * regions.clamp_max(1), self.canvas.full[1:])
            blended[at] = blended[at].lerp(self.textures.patchwork(self.canvas, edited[at], wanted[at]), mask)
        return blended.clamp(0, 1)


def ink(pixels: np.ndarray) -> np.ndarray:
    """Each image's mean distance from a blank one, beyond the grain of the paper."""
    return (np.abs(pixels - _paper(pixels)) - GRAIN).clip(0).mean(axis=(1, 2, 3))


def _paper(pixels: np.ndarray) -> np.ndarray:
    """The colour of each image where it is blank: the median of its border, N × C × 1 × 1."""
    border = np.concatenate([pixels[..., 0, :], pixels[..., -1, :], pixels[..., 0], pixels[..., -1]], axis=-1)
    return np.median(border, axis=-1)[..., None, None]


def _examples(switches: Tensor, among: Tensor | None) -> Tensor:
    """Rows of as many different patterns as there are, from `among` where it has any."""
    rows = among.nonzero()[:, 0] if among is not None and among.any() else torch.arange(len(switches))
    _, members, counts = switches[rows].unique(dim=0, return_inverse=True, return_counts=True)
    groups = [rows[members == each] for each in counts.argsort(descending=True, stable=True)]
    turns = [(groups[turn % len(groups)], turn // len(groups)) for turn in range(SWEEP_EXAMPLES)]
    return torch.stack([group[position % len(group)] for group, position in turns])
