"""Edits of the user's images, and the answers on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from whybox.blackbox import BlackBox
from whybox.concepts.switches.canvas import chunk_rows
from whybox.data.images import Images
from whybox.discovery.fitted import Fitted
from whybox.results import BLACK_BOX, SURROGATE

MOST_ROWS = 512
SWEEP_STEPS = 7
SWEEP_EXAMPLES = 4
SWEPT_GLOBALS = 3


@dataclass(frozen=True)
class Answers:
    """A fit and the model that judges it: the black box, or the fit's surrogate where there is none."""

    fitted: Fitted
    box: BlackBox | None

    @property
    def measured_on(self) -> str:
        return BLACK_BOX if self.box else SURROGATE

    def chunks(self, images: Images) -> Iterator[tuple[slice, Images]]:
        size = min(MOST_ROWS, max(1, chunk_rows(self.fitted.canvas.full) // 4))
        for start in range(0, len(images), size):
            yield slice(start, start + size), images[start : start + size]

    @torch.no_grad()
    def on_pixels(self, pixels: Tensor) -> np.ndarray:
        if self.box:
            return self.box.predict_pixels(pixels.numpy(), self.fitted.format)
        return self.fitted.surrogate(self.fitted.canvas.shrink(pixels)).double().softmax(1).numpy()

    def on_images(self, images: Images) -> np.ndarray:
        if self.box:
            return self.box.predict_proba(images)
        return np.concatenate(
            [self.on_pixels(torch.tensor(part.pixels())) for _, part in self.chunks(images)]
        )

    def switches(self, images: Images) -> np.ndarray:
        parts = [self.fitted.switches(self.fitted.canvas.read(part)) for _, part in self.chunks(images)]
        return torch.cat(parts).long().numpy()

    def moved(self, pixels: Tensor, current: np.ndarray, wanted: np.ndarray) -> Tensor:
        """Images edited from one pattern to another. Concepts are removed first, and then added."""
        fitted, small = self.fitted, self.fitted.canvas.shrink(pixels)
        edited = small.clone()
        for value in (0, 1):
            for column, concept in enumerate(fitted.active):
                rows = torch.tensor((wanted[:, column] == value) & (current[:, column] != value))
                if fitted.generator and rows.any():
                    on = torch.full((int(rows.sum()),), float(value))
                    edited[rows] = fitted.generator.set(edited[rows], concept, on)[0]
        return fitted.render(pixels, small, edited, current, wanted)

    def flips(self, images: Images, *, keep: Any = None, decoded: bool = False) -> dict[str, np.ndarray]:
        """Each concept of each image flipped, as arrays by name. Pictures are kept in the dtype `keep`."""
        parts = [self._flips(part, keep, decoded) for _, part in self.chunks(images)]
        return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}

    @torch.no_grad()
    def _flips(self, images: Images, keep: Any, decoded: bool) -> dict[str, np.ndarray]:
        fitted, canvas, pixels = self.fitted, self.fitted.canvas, torch.tensor(images.pixels())
        small = canvas.shrink(pixels)
        switches, before = fitted.switches(small), self.on_images(images)
        edits = pixels.new_zeros(len(pixels), len(fitted.active), *pixels.shape[1:])
        own, flipped, achieved = pixels, edits.clone(), np.zeros(switches.shape, dtype=bool)
        if generator := fitted.generator:
            posterior = generator.vae.encode(small)
            own = canvas.enlarge(generator.vae.decode(posterior.switches, posterior.mean).sigmoid())
            for column, concept in enumerate(fitted.active):
                edited, decoding = generator.set(small, concept, 1 - switches[:, column])
                current = switches.long().numpy()
                wanted = current ^ (np.arange(len(fitted.active)) == column)
                edits[:, column] = fitted.render(pixels, small, edited, current, wanted)
                flipped[:, column] = canvas.enlarge(decoding)
                read = fitted.switches(canvas.shrink(edits[:, column]))
                achieved[:, column] = (read != switches)[:, column].numpy()

        def asked(pictures: Tensor) -> np.ndarray:
            shape = (*pictures.shape[:2], before.shape[1])
            return self.on_pixels(pictures.flatten(0, 1)).reshape(shape) if fitted.active else np.zeros(shape)

        found = {
            "switches": switches.long().numpy(),
            "before": before,
            "after": asked(edits),
            "achieved": achieved,
        }
        pictures = {"images": pixels, "edits": edits}
        if decoded:
            found |= {"decoded_before": self.on_pixels(own), "decoded_after": asked(flipped)}
            pictures |= {"decoded": own, "decoded_edits": flipped}
        if keep is np.uint8:
            pictures = {name: (each * 255).round() for name, each in pictures.items()}
        return found | {name: each.numpy().astype(keep) for name, each in pictures.items() if keep}

    @torch.no_grad()
    def sweeps(self, images: Images) -> tuple[list[int], np.ndarray, np.ndarray, np.ndarray]:
        """The global variants that vary most, and the steps, pictures and answers of all the sweeps."""
        fitted, generator = self.fitted, self.fitted.generator
        assert generator is not None
        vae, small = generator.vae, fitted.canvas.read(images[:MOST_ROWS])
        posterior = vae.encode(small)
        # A variant that the encoder is unsure of is one that the decoder does not use.
        shared = posterior.log_variance[:, vae.switches :].mean(0).argsort()[:SWEPT_GLOBALS].tolist()
        steps, pictures = [], []
        for index in [*fitted.active, *(vae.switches + each for each in shared)]:
            switches, own = posterior.switches, index < vae.switches
            rows = _examples(switches, switches[:, index] > 0 if own else None)
            switches[:, index : index + 1] = 1
            folded = vae.recipe.fold_variants if own else vae.recipe.fold_global
            steps.append(torch.linspace(0 if folded else -2, 2, SWEEP_STEPS))
            normal = posterior.mean[rows].repeat_interleave(SWEEP_STEPS, 0)
            normal[:, index] = steps[-1].repeat(len(rows))
            decoding = vae.decode(switches[rows].repeat_interleave(SWEEP_STEPS, 0), normal).sigmoid()
            pictures.append(fitted.canvas.enlarge(decoding))
        shape = (len(steps), SWEEP_EXAMPLES, SWEEP_STEPS)
        answers = self.on_pixels(torch.cat(pictures)).reshape(*shape, -1)
        return shared, torch.stack(steps).numpy(), torch.cat(pictures).unflatten(0, shape).numpy(), answers


def _examples(switches: Tensor, among: Tensor | None) -> Tensor:
    """Rows of as many different patterns as there are, from `among` where it has any."""
    rows = among.nonzero()[:, 0] if among is not None and among.any() else torch.arange(len(switches))
    _, members, counts = switches[rows].unique(dim=0, return_inverse=True, return_counts=True)
    groups = [rows[members == each] for each in counts.argsort(descending=True, stable=True)]
    turns = [(groups[turn % len(groups)], turn // len(groups)) for turn in range(SWEEP_EXAMPLES)]
    return torch.stack([group[position % len(group)] for group, position in turns])
