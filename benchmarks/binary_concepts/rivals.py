"""The paper's two generative baselines, on the small dense networks, with ten latent factors each."""

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from whybox.domains.image.switches.losses.flow import information_flow
from whybox.domains.image.switches.networks import dense_decoder, dense_reader
from whybox.domains.image.switches.vae import normal_kl

FACTORS, CAUSAL = 10, 3


class Rival(nn.Module):
    def __init__(self, shape, heads):
        super().__init__()
        self.encoder, self.decoder = dense_reader(shape, heads * FACTORS), dense_decoder(FACTORS, shape)

    def misfit(self, code, images):
        return binary_cross_entropy_with_logits(self.decoder(code), images, reduction="sum") / len(images)


class SparseCoding(Rival):
    """Variational sparse coding (Tonolini et al., 2020): a spike and a slab per factor, and no classifier."""

    ACTIVE = 0.3  # the prior's share of factors that are on
    candidates = range(FACTORS)

    def __init__(self, shape):
        super().__init__(shape, 3)

    def loss(self, images, progress):
        mean, log_variance, logits = self.encoder(images).chunk(3, 1)
        on = logits.sigmoid().clamp(1e-5, 1 - 1e-5)
        spike = torch.sigmoid((10 + 90 * progress) * (torch.rand_like(on) - 1 + on))
        slab = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        sparse = on * (on / self.ACTIVE).log() + (1 - on) * ((1 - on) / (1 - self.ACTIVE)).log()
        return (
            self.misfit(spike * slab, images)
            + 4 * (on * normal_kl(mean, log_variance) + sparse).sum(1).mean()
        )

    def read(self, images):
        """The code, the switches, and each factor's value with its switch flipped."""
        mean, _, logits = self.encoder(images).chunk(3, 1)
        on = logits > 0
        # A factor that is off has no value of its own, so it is turned on at its median among the images.
        usual = mean.where(on, torch.nan).nanmedian(0).values.nan_to_num()
        return mean * on, on, usual * ~on


class CausalFactors(Rival):
    """O'Shaughnessy et al. (2020): a VAE whose first factors carry information flow to the classifier."""

    WEIGHT, OUTER, INNER = 50.0, 16, 8
    candidates = range(CAUSAL)

    def __init__(self, shape, classify):
        super().__init__(shape, 2)
        self.classify = classify

    def loss(self, images, progress):
        mean, log_variance = self.encoder(images).chunk(2, 1)
        code = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
        drawn = torch.randn(self.OUTER, self.INNER, FACTORS)
        drawn[:, :, :CAUSAL] = drawn[:, :1, :CAUSAL].clone()
        answers = self.classify(self.decoder(drawn.flatten(0, 1)).sigmoid()).view(self.OUTER, self.INNER, -1)
        flow = information_flow(torch.full((self.OUTER,), 1 / self.OUTER), answers)
        return (
            self.misfit(code, images) + 4 * normal_kl(mean, log_variance).sum(1).mean() - self.WEIGHT * flow
        )

    def read(self, images):
        """A factor's sign stands for a switch, and a flip sets it to 1.5 deviations on the other side."""
        mean = self.encoder(images).chunk(2, 1)[0]
        return mean, mean > 0, -1.5 * mean.sign()
