"""The VAE of Tran et al. (2022), section 4.1: M switches γ, a variant α per switch, and global variants β."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from whybox.domains.image.switches import networks
from whybox.domains.image.switches.canvas import Shape
from whybox.domains.image.switches.recipe import Recipe
from whybox.randomness import forked, torch_rng


class Posterior(NamedTuple):
    """q(γ | x) as N × M logits, and the normal behind (α, β), N × (M + L)."""

    logits: Tensor
    mean: Tensor
    log_variance: Tensor

    @property
    def switches(self) -> Tensor:
        return (self.logits > 0).to(self.mean.dtype)

    def draw_switches(self, step: int) -> Tensor:
        """Draw relaxed Bernoullis (Maddison et al., 2017), at the temperature of Appendix A.5."""
        noise = torch.rand(self.logits.shape, generator=torch_rng()).to(self.logits).logit(1e-6)
        return torch.sigmoid((self.logits + noise) / max(0.1, 0.4 * math.exp(-1e-4 * step)))

    def draw_variants(self) -> Tensor:
        noise = torch.randn(self.mean.shape, generator=torch_rng()).to(self.mean)
        return self.mean + noise * (0.5 * self.log_variance).exp()


class SwitchVAE(nn.Module):
    def __init__(self, shape: Shape, switches: int, recipe: Recipe) -> None:
        super().__init__()
        self.switches, self.variants, self.recipe = switches, switches + recipe.global_variants, recipe
        paper = recipe.networks == "paper"
        encoder = networks.paper_encoder if paper else networks.dense_reader
        decoder = networks.paper_decoder if paper else networks.dense_decoder
        with forked():
            self.encoder = encoder(shape, switches + 2 * self.variants)
            self.decoder = decoder(self.variants, shape)
        self.centre = nn.Buffer(torch.zeros(shape))

    def start_from(self, mean: Tensor) -> None:
        """Centre the dense networks on the mean image, which saves the steps that would learn it."""
        self.centre.copy_(mean)
        self.decoder[-2].get_parameter("bias").data.copy_(mean.flatten().logit(1e-3))

    def encode(self, images: Tensor) -> Posterior:
        heads = [self.switches, self.variants, self.variants]
        logits, mean, log_variance = self.encoder(images - self.centre).split(heads, 1)
        return Posterior(logits, mean, log_variance.clamp(-12, 4))

    def decode(self, switches: Tensor, normal: Tensor) -> Tensor:
        """Return pixel logits from (γ₁α₁, …, γ_Mα_M, β), where `normal` holds α and β before folding."""
        own, shared = normal[:, : self.switches], normal[:, self.switches :]
        if self.recipe.fold_variants:
            own = fold(own, self.recipe.shift)
        if self.recipe.fold_global:
            shared = fold(shared, self.recipe.shift)
        return self.decoder(torch.cat([switches * own, shared], 1))


def fold(normal: Tensor, shift: float) -> Tensor:
    """|z| + δ: a draw of the δ-shifted folded normal, from a draw z of the normal."""
    return normal.abs() + shift


def normal_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL(N(mean, variance) ‖ N(0, 1)) per element. It stands in for the folded normals' (Appendix A.3.2)."""
    return 0.5 * (mean.square() + log_variance.exp() - log_variance - 1)


def bernoulli_kl(logits: Tensor) -> Tensor:
    """KL(Bern(σ(logits)) ‖ Bern(½)) per element."""
    on = torch.sigmoid(logits)
    return on * logsigmoid(logits) + (1 - on) * logsigmoid(-logits) + math.log(2)
