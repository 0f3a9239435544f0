"""The VAE whose code is M switches γ, a variant α per switch, and global variants β."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from whybox.domains.image.switches import networks
from whybox.domains.image.switches.distributions import fold
from whybox.domains.image.switches.networks import Shape
from whybox.domains.image.switches.recipe import Recipe
from whybox.randomness import current_generator


class Posterior(NamedTuple):
    """q(γ | x) as N × M logits, and the normal behind (α, β), N × (M + L)."""

    logits: Tensor
    mean: Tensor
    log_variance: Tensor

    @property
    def switches(self) -> Tensor:
        return (self.logits > 0).to(self.mean.dtype)

    def draw(self) -> Tensor:
        return (
            self.mean
            + torch.randn(self.mean.shape, generator=current_generator()).to(self.mean)
            * (0.5 * self.log_variance).exp()
        )


class SwitchVAE(nn.Module):
    centre: Tensor

    def __init__(self, shape: Shape, switches: int, recipe: Recipe) -> None:
        super().__init__()
        self.switches, self.variants, self.recipe = switches, switches + recipe.global_variants, recipe
        paper = recipe.networks == "paper"
        encoder = networks.paper_encoder if paper else networks.dense_reader
        decoder = networks.paper_decoder if paper else networks.dense_decoder
        self.encoder = encoder(shape, switches + 2 * self.variants)
        self.decoder = decoder(self.variants, shape)
        self.register_buffer("centre", torch.zeros(shape))

    def start_from(self, mean: Tensor) -> None:
        """Centre the dense networks on the mean image, which saves the steps that would learn it."""
        self.centre.copy_(mean)
        self.decoder[-2].get_parameter("bias").data.copy_(mean.flatten().logit(1e-3))

    def encode(self, images: Tensor) -> Posterior:
        logits, mean, log_variance = self.encoder(images - self.centre).split(
            [self.switches, *[self.variants] * 2], 1
        )
        return Posterior(logits, mean, log_variance.clamp(-12, 4))

    def decode(self, switches: Tensor, normal: Tensor) -> Tensor:
        """Pixel logits from (γ₁α₁, …, γ_Mα_M, β), where `normal` holds α and β before they are folded."""
        own, shared = normal[:, : self.switches], normal[:, self.switches :]
        if self.recipe.fold_variants:
            own = fold(own, self.recipe.shift)
        if self.recipe.fold_global:
            shared = fold(shared, self.recipe.shift)
        return self.decoder(torch.cat([switches * own, shared], 1))
