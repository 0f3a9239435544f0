"""The loss of one training step: Eq. 3 of Tran et al., and the guide's terms where the recipe has one."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.flow import information_flow, pattern_shares, patterns_for
from whybox.domains.image.switches.losses.guide import Flip, Guide
from whybox.domains.image.switches.losses.regularizers import Regularizer, compact, directional
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.stand_in import StandIn
from whybox.domains.image.switches.vae import Posterior, bernoulli_kl, normal_kl
from whybox.errors import WhyboxError
from whybox.randomness import forked, torch_rng


@dataclass(frozen=True)
class Objective:
    generator: Generator
    probe: Probe
    stand_in: StandIn
    regularizers: Sequence[Regularizer]
    guide: Guide | None
    warm_up: int  # steps that only learn the images

    def __call__(self, step: int) -> Tensor:
        vae, recipe = self.generator.vae, self.generator.recipe
        rows = torch.randint(len(self.probe.small), (recipe.batch,), generator=torch_rng())
        rows, images = rows.to(vae.centre.device), self.probe.small[rows].to(vae.centre)
        posterior = vae.encode(images)
        switches, normal = posterior.draw_switches(step), posterior.draw_variants()
        # Seeds supervise the switches. Reconstruction would bend them toward the data's own traits.
        logits = vae.decode(switches.detach() if self.guide else switches, normal)
        loss = self._negative_elbo(images, logits, posterior)
        if self.guide:
            switches = self.guide.switches[rows]
            wrong = binary_cross_entropy_with_logits(posterior.logits, switches)
            loss = loss + recipe.supervision * vae.switches * wrong
        if step < self.warm_up:
            return loss
        if recipe.flow:
            loss = loss - recipe.flow * self._flow(posterior.logits)
        # Eq. 9 and 10 average over the switches. Images take them in turn, at one decoding each.
        turns = (torch.arange(len(rows)).to(rows) + step) % vae.switches
        concept = self.guide.choose(rows[: len(rows) // 2]) if self.guide else turns
        count, on = len(concept), 1 - switches.gather(1, concept[:, None])
        flipped = vae.decode(switches[:count].scatter(1, concept[:, None], on), normal[:count])
        flip = Flip(rows[:count], concept, on[:, 0], images[:count], logits[:count].sigmoid(), flipped)
        loss = loss + self._regularise(flip, step)
        return loss + self.guide(self.generator, flip, step) if self.guide else loss

    def _negative_elbo(self, images: Tensor, logits: Tensor, posterior: Posterior) -> Tensor:
        """Return the loss of Eq. 4."""
        recipe, count = self.generator.recipe, self.generator.vae.switches
        if recipe.likelihood == "l2":
            misfit = (logits.sigmoid() - images).square().sum()
        else:
            misfit = binary_cross_entropy_with_logits(logits, images, reduction="sum")
        divergence = normal_kl(posterior.mean, posterior.log_variance).mean(0)
        variants = divergence[:count].mean() + divergence[count:].sum()
        switches = bernoulli_kl(posterior.logits).mean()
        priors = recipe.kl_variants * variants + recipe.kl_switches * switches
        return recipe.reconstruction * misfit / len(images) + priors

    def _flow(self, logits: Tensor) -> Tensor:
        """Estimate the flow by Algorithm 1, from N_c decodings a pattern, with variants from their prior."""
        vae, recipe = self.generator.vae, self.generator.recipe
        patterns, samples = patterns_for(logits), recipe.flow_samples
        shares = pattern_shares(logits if recipe.flow_prior == "batch" else 0 * logits, patterns)
        normal = torch.randn(len(patterns) * samples, vae.variants, generator=torch_rng()).to(logits)
        small = vae.decode(patterns.repeat_interleave(samples, 0), normal).sigmoid()
        if recipe.gradients:
            images = self.probe.images.format.restore_differentiably(self.probe.canvas.enlarge(small))
            answers = self.probe.box.forward(images)
        else:
            answers = self.stand_in(small).softmax(1)
        return information_flow(shares, answers.view(len(patterns), samples, -1))

    def _regularise(self, flip: Flip, step: int) -> Tensor:
        recipe, flipped = self.generator.recipe, flip.logits.sigmoid()
        turned_on = flip.on.view(-1, 1, 1, 1) > 0.5
        off, on = flip.decoded.where(turned_on, flipped), flipped.where(turned_on, flip.decoded)
        ramp = min(1.0, (step // 100 + 1) * 100 / recipe.compact_ramp) if recipe.compact_ramp else 1.0
        loss = ramp * recipe.compact * compact(off, on).mean()
        if off.shape[1] == 1:
            loss = loss + recipe.directional * directional(off, on).mean()
        for regularizer in self.regularizers:
            with forked():  # so that its own draws are seeded too
                penalty = regularizer(self.probe.canvas.tone(off), self.probe.canvas.tone(on))
            if not isinstance(penalty, Tensor) or not penalty.requires_grad:
                raise WhyboxError(
                    f"Expected a regulariser to return a tensor computed from (off, on), got "
                    f"{penalty!r:.60}. Write it with torch operations, so that it has a gradient."
                )
            loss = loss + penalty.mean()
        return loss
