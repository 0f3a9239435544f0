"""The losses that the default adds to the published ones. They score the edit of the real image."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from whybox.domains.image.switches.canvas import blur
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.neighbours import NeighbourVote
from whybox.domains.image.switches.losses.regularizers import directional, rough
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.seeds.seeding import Seeds
from whybox.domains.image.switches.stand_in import StandIn
from whybox.maths.patterns import claimed, pattern_classes
from whybox.randomness import torch_rng

UNCLAIMED = 0.15  # how often a flip that leads to no other class is drawn, beside 1 for one that does
REREAD = 0.25  # the weight of the encoder's loss on edits, beside 1 on real images
# The black box is asked about this many edits, once in so many steps. Without it, fewer edits sway a forest.
ASKED, ASK_EVERY = 48, 4


class Flip(NamedTuple):
    """N training images, each with one switch flipped."""

    rows: Tensor
    concept: Tensor
    on: Tensor  # the switch's new value
    images: Tensor
    decoded: Tensor
    logits: Tensor  # of the flipped decoding


class Guide:
    """Asks of an edit that it look real, change one part, and reach its target class."""

    def __init__(self, probe: Probe, seeds: Seeds, stand_in: StandIn, steps: int, device: str) -> None:
        self.probe, self.cues, self.stand_in = probe, seeds.cues, stand_in
        calls = steps // ASK_EVERY + 1
        self.queries_a_call = probe.afford(ASKED * calls, 0.7) / calls
        self.vote = NeighbourVote(probe, seeds.regions[seeds.cues :].sum(0) > 0, device)
        self.images, self.switches = probe.small.to(device), seeds.switches.to(device)
        self.neighbours = seeds.neighbours.to(device)
        switches, parts = seeds.switches.numpy(), blur(seeds.parts.relu()).to(device)
        targets = claimed(switches, *pattern_classes(switches, probe.labels.numpy()))
        self.targets = torch.tensor(targets, device=device)  # N × M: the class that each flip leads to, or -1
        # 0 on a concept's part, rising to 1 away from it
        self.outside = (1 - 1.5 * parts / parts.amax((1, 2, 3), True).clamp_min(1e-6)).relu()

    def choose(self, rows: Tensor) -> Tensor:
        """Draw a switch to flip for each row."""
        weights = (self.targets[rows].cpu() >= 0) + UNCLAIMED
        return torch.multinomial(weights, 1, generator=torch_rng())[:, 0].to(rows.device)

    def __call__(self, generator: Generator, flip: Flip, step: int) -> Tensor:
        edits = generator.edit(flip.images, flip.decoded, flip.logits.sigmoid(), flip.concept, flip.on)
        targets, logits = self.targets[flip.rows, flip.concept], self.stand_in(edits)
        loss = self._unreal(generator, flip, edits, targets) + self._untidy(generator, flip, edits)
        loss += generator.recipe.steering * cross_entropy(logits, targets, ignore_index=-1, reduction="none")
        # The encoder must read the edit as flipped, or it could read a class's other traits for its mark.
        worked = (flip.concept < self.cues) | (logits.argmax(1) == targets)
        read = generator.vae.encode(edits.detach()).logits.gather(1, flip.concept[:, None])[:, 0]
        misread = binary_cross_entropy_with_logits(read, flip.on, reduction="none")
        loss += generator.recipe.supervision * REREAD * worked * misread
        return loss.mean() + (0 if step % ASK_EVERY else self._distil(flip, edits.detach(), step))

    def _unreal(self, generator: Generator, flip: Flip, edits: Tensor, targets: Tensor) -> Tensor:
        """Penalise the distance from real images of the target class."""
        recipe, region = generator.recipe, generator.regions[flip.concept]
        outvoted, nearest = self.vote(edits, targets)
        # A cue is too small to decide which images are nearest an edit, so it copies a fixed neighbour.
        cue, neighbour = flip.concept < self.cues, self.neighbours[flip.rows, flip.concept]
        goal = flip.images.lerp(self.images[neighbour.where(cue, nearest)], region)
        misfit = binary_cross_entropy_with_logits(flip.logits, goal, reduction="none").sum((1, 2, 3))
        return misfit.where(cue, (nearest >= 0) * (recipe.real * misfit + recipe.crowd * outvoted))

    def _untidy(self, generator: Generator, flip: Flip, edits: Tensor) -> Tensor:
        """Penalise roughness in colour; in grey, change outside the part, the wrong way, or to half-tones."""
        recipe, images = generator.recipe, flip.images
        change, pixels = edits - images, edits[0, 0].numel()
        if images.shape[1] > 1:
            return recipe.smooth * pixels * rough(images, edits)
        stray = (change.abs() * self.outside[flip.concept]).sum((1, 2, 3))
        added = change * (2 * flip.on - 1).view(-1, 1, 1, 1)
        wrong_way = pixels * directional(torch.zeros_like(added), added)
        half_tones = (edits * (1 - edits) - images * (1 - images)).sum((1, 2, 3)).relu()
        return recipe.local * stray + recipe.one_way * wrong_way + recipe.crisp * half_tones

    def _distil(self, flip: Flip, edits: Tensor, step: int) -> Tensor:
        """Ask the black box about some edits. Return the stand-in's loss on those, and on the real images."""
        before, after = (int(self.queries_a_call * (step // ASK_EVERY + each)) for each in (0, 1))
        rows, edits = flip.rows.cpu(), edits[: self.probe.afford(after - before, 1.0)]
        answers = torch.cat([self.probe.ask(rows[: len(edits)], edits.cpu()), self.probe.answers[rows]])
        return self.stand_in.loss(torch.cat([edits, flip.images]), answers.to(edits))
