"""The training images on the canvas, and queries to the black box about edits of them."""

from dataclasses import dataclass, field
from functools import cached_property

import torch
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from whybox.blackbox import BlackBox
from whybox.domains.image.images import Images
from whybox.domains.image.switches.canvas import Canvas
from whybox.maths.magnitudes import SAMPLE
from whybox.outputs import Output
from whybox.randomness import torch_rng
from whybox.training import threads

FEWEST_TRIALS = 20  # edits that can tell whether a change moves the answer
FEW_ANSWERS = 0.03  # a share of the answers that is too small to need a concept
COMPONENTS = 64  # in which neighbours are sought


@dataclass(frozen=True)
class Probe:
    box: BlackBox
    images: Images
    canvas: Canvas
    small: Tensor  # the images on the canvas
    answers: Tensor  # N × K: the chances of the output's groups
    output: Output
    limit: float  # the count of the black box's queries at which to stop
    model_threads: int = field(default_factory=torch.get_num_threads)  # the caller's, also while training

    @cached_property
    def labels(self) -> Tensor:
        return self.answers.argmax(1)

    def afford(self, wanted: int, share: float) -> int:
        """Return how many of the `wanted` queries fit into `share` of what is left of the budget."""
        return int(min(wanted, share * (self.limit - self.box.queries)))

    def shuffled(self) -> Tensor:
        """Return the rows in a random order."""
        return torch.randperm(len(self.small), generator=torch_rng())

    def ask(self, rows: Tensor, edited: Tensor) -> Tensor:
        """Blend edits of the given rows into the full images, and return the black box's answers."""
        answers = [self.answers[:0]]
        for chunk in filter(len, self.canvas.chunks(len(rows))):
            distinct, copies = rows[chunk].unique(return_inverse=True)
            pixels = torch.tensor(self.images[distinct.numpy()].pixels)[copies]
            blended = self.canvas.blend(pixels, self.small[rows[chunk]], edited[chunk])
            with threads(self.model_threads):
                scores = self.box.predict_proba(self.images.format.restore(blended.numpy()))
            answers.append(torch.tensor(self.output.chances(scores)).float())
        return torch.cat(answers)

    def principal(self, region: Tensor) -> tuple[Tensor, Tensor]:
        """Return the images' centred pixels within `region`, N × P, and their leading principal axes."""
        flat = ((self.small - self.small.mean(0)) * region).flatten(1)
        axes = randomized_svd(flat[:SAMPLE].numpy(), COMPONENTS, n_iter=2, random_state=0)[2]
        return flat, torch.tensor(axes.T)
