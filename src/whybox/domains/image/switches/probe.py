"""Queries to the black box during a fit, within the budget."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from whybox.blackbox import BlackBox
from whybox.domains.image.images import Images
from whybox.domains.image.switches.canvas import Canvas, chunk_rows
from whybox.outputs import Output
from whybox.randomness import current_generator
from whybox.training import threads


@dataclass(frozen=True)
class Probe:
    """The training images, on the canvas too, with the black box's answers on them."""

    box: BlackBox
    images: Images
    canvas: Canvas
    small: Tensor  # the images on the canvas
    answers: Tensor  # N × K: the chances of the output's groups
    output: Output
    limit: float = math.inf  # the count of the black box's queries at which to stop
    model_threads: int = field(default_factory=torch.get_num_threads)  # the caller's, also while training

    @cached_property
    def labels(self) -> Tensor:
        return self.answers.argmax(1)

    def afford(self, wanted: int, share: float) -> int:
        """Return how many of the `wanted` queries fit into `share` of what is left of the budget."""
        return int(min(wanted, share * (self.limit - self.box.queries)))

    def some(self, count: int) -> Tensor:
        """Draw up to `count` distinct rows."""
        return torch.randperm(len(self.small), generator=current_generator())[:count]

    def ask(self, rows: Tensor, edited: Tensor) -> Tensor:
        """Blend edits of the given rows into the full images, and return the black box's answers."""
        answers, size = [self.answers[:0]], chunk_rows(self.canvas.full)
        for start in range(0, len(rows), size):
            chunk = rows[start : start + size]
            distinct, copies = chunk.unique(return_inverse=True)
            pixels = torch.tensor(self.images[distinct.numpy()].pixels)[copies]
            blended = self.canvas.blend(pixels, self.small[chunk], edited[start : start + size])
            with threads(self.model_threads):
                scores = self.box.predict_proba(self.images.format.restore(blended.numpy()))
            answers.append(torch.tensor(self.output.chances(scores)).float())
        return torch.cat(answers)
