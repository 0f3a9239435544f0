"""The losses that the default adds to the published ones. They judge the edit of the real image."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from whybox.concepts.switches.filters import blur
from whybox.concepts.switches.generator import Generator
from whybox.concepts.switches.losses.neighbours import NeighbourVote
from whybox.concepts.switches.losses.regularizers import directional, rough
from whybox.concepts.switches.probe import Probe
from whybox.concepts.switches.seeds.seeding import Seeds
from whybox.concepts.switches.stand_in import BATCH, Memory, StandIn
from whybox.metrics.images import claimed, pattern_classes

# How often a flip that leads to no other class is drawn, beside 1 for one that does.
UNCLAIMED = 0.15
ASK_EVERY = 4


class Flip(NamedTuple):
    """One switch of each of N training images, turned over."""

    rows: Tensor
    concept: Tensor
    on: Tensor  # the switch's new value
    images: Tensor
    decoded: Tensor
    logits: Tensor  # of the flipped decoding


class Guide(nn.Module):
    images: Tensor
    answers: Tensor
    switches: Tensor
    claims: Tensor
    neighbours: Tensor
    outside: Tensor

    def __init__(self, probe: Probe, seeds: Seeds, surrogate: StandIn, queries_a_step: float) -> None:
        super().__init__()
        self.probe, self.cues, self.queries_a_step = probe, seeds.cues, queries_a_step
        self.surrogate = surrogate
        self.memory = Memory(probe.small, probe.answers)
        self.crowd = NeighbourVote(
            probe.small, probe.labels, (seeds.regions[seeds.cues :].sum(0) > 0).float()
        )
        switches = seeds.switches.numpy()
        parts = blur(seeds.parts.relu())
        held = {
            "images": probe.small,
            "answers": probe.answers,
            "switches": seeds.switches,
            "claims": torch.tensor(claimed(switches, *pattern_classes(switches, probe.labels.numpy()))),
            "neighbours": seeds.neighbours,
            "outside": (1 - 1.5 * parts / parts.amax((1, 2, 3), True).clamp_min(1e-6)).relu(),
        }
        for name, tensor in held.items():
            self.register_buffer(name, tensor, persistent=False)

    def choose(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A switch to flip for each row, and its new value."""
        concept = torch.multinomial((self.claims[rows].cpu() >= 0) + UNCLAIMED, 1)[:, 0].to(rows.device)
        return concept, 1 - self.switches[rows, concept]

    def forward(self, generator: Generator, flip: Flip, step: int) -> Tensor:
        edits = generator.edit(flip.images, flip.decoded, flip.logits.sigmoid(), flip.concept, flip.on)
        targets = self.claims[flip.rows, flip.concept]
        loss = self._realism(generator, flip, edits, targets) + self._plainness(generator, flip, edits)
        # Shifted, blurred and noised, speckle stops working, while a stroke still does.
        down, right, side = torch.randint(3, (3,)).tolist()
        shaken = blur(edits, side / 8, down - 1, right - 1)
        noise = 0.1 * torch.randn(edits.shape[1:]).to(edits) * generator.contrasts[flip.concept]
        logits = self.surrogate(shaken + noise)
        loss += generator.recipe.steering * cross_entropy(logits, targets, ignore_index=-1, reduction="none")
        # The encoder must read the edit as flipped, or it could read a class's other traits for its mark.
        taken = (flip.concept < self.cues) | (logits.argmax(1) == targets)
        read = generator.vae.encode(edits.detach()).logits.gather(1, flip.concept[:, None])[:, 0]
        misread = binary_cross_entropy_with_logits(read, flip.on, reduction="none")
        loss += generator.recipe.supervision / 4 * taken * misread
        return loss.mean() + self._distil(flip.rows, edits.detach(), step)

    def judge(self, generator: Generator, flip: Flip) -> float:
        """The edits' loss, with the black box's own answers in place of the surrogate's."""
        edits = generator.edit(flip.images, flip.decoded, flip.logits.sigmoid(), flip.concept, flip.on)
        targets = self.claims[flip.rows, flip.concept]
        loss = self._realism(generator, flip, edits, targets) + self._plainness(generator, flip, edits)
        asked = (targets >= 0).nonzero()[: self.probe.afford(len(targets), 0.02), 0]
        answers = self.probe.ask(flip.rows[asked].cpu(), edits[asked].cpu())
        missed = (answers.argmax(1) != targets[asked].cpu()).sum() / max(len(asked), 1)
        return float(loss.mean()) * (1 + float(missed))

    def _realism(self, generator: Generator, flip: Flip, edits: Tensor, targets: Tensor) -> Tensor:
        recipe, region = generator.recipe, generator.regions[flip.concept]
        outvoted, nearest = self.crowd(edits, targets)
        # A cue is too small to decide which images are nearest an edit, so it copies a fixed neighbour.
        cue, neighbour = flip.concept < self.cues, self.neighbours[flip.rows, flip.concept]
        crowded = (targets >= 0) & ~cue
        goal = flip.images.lerp(self.images[neighbour.where(cue, nearest)], region)
        misfit = binary_cross_entropy_with_logits(flip.logits, goal, reduction="none").sum((1, 2, 3))
        return cue * misfit + crowded * (recipe.real * misfit + recipe.crowd * outvoted)

    def _plainness(self, generator: Generator, flip: Flip, edits: Tensor) -> Tensor:
        recipe, images = generator.recipe, flip.images
        change, pixels = edits - images, edits[0, 0].numel()
        if images.shape[1] > 1:
            return recipe.smooth * pixels * rough(images, edits)
        loss = recipe.local * (change.abs() * self.outside[flip.concept]).sum((1, 2, 3))
        added = change * (2 * flip.on - 1).view(-1, 1, 1, 1)
        half_tones = (edits * (1 - edits) - images * (1 - images)).sum((1, 2, 3)).relu()
        wrong_way = pixels * directional(torch.zeros_like(added), added)
        return loss + recipe.one_way * wrong_way + recipe.crisp * half_tones

    def _distil(self, rows: Tensor, edits: Tensor, step: int) -> Tensor:
        if step % ASK_EVERY == 0:
            due = int(self.queries_a_step * (step + ASK_EVERY)) - int(self.queries_a_step * step)
            count = self.probe.afford(min(due, len(rows)), 1.0)
            self.memory.add(edits[:count], self.probe.ask(rows[:count].cpu(), edits[:count].cpu()))
        images, answers = self.memory.draw()
        real = rows[: BATCH // 2]
        return self.surrogate.loss(
            torch.cat([images, self.images[real]]), torch.cat([answers, self.answers[real]])
        )
