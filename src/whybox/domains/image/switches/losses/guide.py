"""The losses that the default adds to the published ones. They score the edit of the real image."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from whybox.domains.image.metrics import claimed, pattern_classes
from whybox.domains.image.switches.filters import blur
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.neighbours import NeighbourVote
from whybox.domains.image.switches.losses.regularizers import directional, rough
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.seeds.seeding import Seeds
from whybox.domains.image.switches.stand_in import StandIn
from whybox.randomness import current_generator

# How often a flip that leads to no other class is drawn, beside 1 for one that does: it has less to learn.
UNCLAIMED = 0.15
REREAD = 0.25  # the weight of the encoder's loss on edits, beside 1 on real images
# The black box is asked about this many edits, once in so many steps. Few large calls suit a slow model.
ASKED, ASK_EVERY = 48, 4
# The stand-in learns from this many recent edits, which lets it learn at every step from few queries.
REMEMBERED = 1024


class Flip(NamedTuple):
    """N training images, each with one switch flipped."""

    rows: Tensor
    concept: Tensor
    on: Tensor  # the switch's new value
    images: Tensor
    decoded: Tensor
    logits: Tensor  # of the flipped decoding


def jitter(edits: Tensor, contrasts: Tensor) -> Tensor:
    """Shift, blur and noise the edits. Speckle then stops moving the stand-in, while a stroke still does."""
    down, right, side = torch.randint(3, (3,), generator=current_generator()).tolist()
    noise = 0.1 * torch.randn(edits.shape[1:], generator=current_generator()).to(edits) * contrasts
    return blur(edits, side / 8, down - 1, right - 1) + noise


class Guide(nn.Module):
    """Asks of an edit that it look real, change one part, and reach its target class."""

    images: Tensor
    answers: Tensor
    switches: Tensor
    targets: Tensor  # N × M: the class that each flip should lead to, or -1
    neighbours: Tensor
    outside: Tensor  # M × C × H × W: 0 on a concept's part, rising to 1 away from it
    asked_images: Tensor
    asked_answers: Tensor

    def __init__(self, probe: Probe, seeds: Seeds, stand_in: StandIn, steps: int) -> None:
        super().__init__()
        self.probe, self.cues, self.stand_in = probe, seeds.cues, stand_in
        calls = steps // ASK_EVERY + 1
        self.queries_a_call = probe.afford(ASKED * calls, 0.7) / calls
        self.vote = NeighbourVote(probe.small, probe.labels, (seeds.regions[seeds.cues :].sum(0) > 0).float())
        switches, parts = seeds.switches.numpy(), blur(seeds.parts.relu())
        held = {
            "images": probe.small,
            "answers": probe.answers,
            "switches": seeds.switches,
            "targets": torch.tensor(claimed(switches, *pattern_classes(switches, probe.labels.numpy()))),
            "neighbours": seeds.neighbours,
            "outside": (1 - 1.5 * parts / parts.amax((1, 2, 3), True).clamp_min(1e-6)).relu(),
        }
        for name, tensor in held.items():
            self.register_buffer(name, tensor, persistent=False)
        rows = torch.randint(len(switches), (REMEMBERED,), generator=current_generator())
        self.register_buffer("asked_images", probe.small[rows])
        self.register_buffer("asked_answers", probe.answers[rows])

    def choose(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Draw a switch to flip for each row. Return it, and its new value."""
        concept = torch.multinomial(
            (self.targets[rows].cpu() >= 0) + UNCLAIMED, 1, generator=current_generator()
        )[:, 0].to(rows.device)
        return concept, 1 - self.switches[rows, concept]

    def forward(self, generator: Generator, flip: Flip, step: int) -> Tensor:
        edits = generator.edit(flip.images, flip.decoded, flip.logits.sigmoid(), flip.concept, flip.on)
        targets = self.targets[flip.rows, flip.concept]
        logits = self.stand_in(jitter(edits, generator.contrasts[flip.concept]))
        loss = self._unreal(generator, flip, edits, targets) + self._untidy(generator, flip, edits)
        loss += generator.recipe.steering * cross_entropy(logits, targets, ignore_index=-1, reduction="none")
        # The encoder must read the edit as flipped, or it could read a class's other traits for its mark.
        worked = (flip.concept < self.cues) | (logits.argmax(1) == targets)
        read = generator.vae.encode(edits.detach()).logits.gather(1, flip.concept[:, None])[:, 0]
        misread = binary_cross_entropy_with_logits(read, flip.on, reduction="none")
        loss += generator.recipe.supervision * REREAD * worked * misread
        if step % ASK_EVERY == 0:
            self._ask(flip.rows, edits.detach(), step // ASK_EVERY)
        return loss.mean() + self._distil(flip.rows)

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

    def _ask(self, rows: Tensor, edits: Tensor, call: int) -> None:
        """Ask the black box about some of the edits, and remember them in place of others."""
        due = int(self.queries_a_call * (call + 1)) - int(self.queries_a_call * call)
        edits = edits[: self.probe.afford(due, 1.0)]
        answers = self.probe.ask(rows[: len(edits)].cpu(), edits.cpu())
        slots = torch.randperm(REMEMBERED, generator=current_generator())[: len(edits)]
        self.asked_images[slots], self.asked_answers[slots] = edits, answers.to(edits)

    def _distil(self, rows: Tensor) -> Tensor:
        """Return the stand-in's loss on two remembered edits for each real image."""
        slots, real = torch.randint(REMEMBERED, (48,), generator=current_generator()), rows[:24]
        return self.stand_in.loss(
            torch.cat([self.asked_images[slots], self.images[real]]),
            torch.cat([self.asked_answers[slots], self.answers[real]]),
        )
