"""The edit of a real image that a flipped switch implies."""

import torch
from torch import Tensor, nn

from whybox.domains.image.switches.canvas import Shape, blur
from whybox.domains.image.switches.recipe import Recipe
from whybox.domains.image.switches.vae import SwitchVAE


class Generator(nn.Module):
    """The VAE, with each concept's region, tint and contrast."""

    def __init__(self, shape: Shape, switches: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.vae = SwitchVAE(shape, switches, recipe)
        self.regions = nn.Buffer(torch.ones(switches, 1, *shape[1:]))
        self.offsets = nn.Buffer(torch.zeros(switches, shape[0], 1, 1))
        self.contrasts = nn.Buffer(torch.ones(switches, 1, 1, 1))  # under 1 if faint: its mask opens sooner

    def edit(self, images: Tensor, decoded: Tensor, flipped: Tensor, concept: Tensor, on: Tensor) -> Tensor:
        """Edit each image for its own `concept`, which is turned to `on` (0 or 1).

        The flipped decoding is blended in where it differs from the image's own decoding, and only where
        that moves the pixel the same way, so that the decoder's errors stay out. The mask is derived from
        the difference: a learned one finds speckle that fools the black box.
        """
        tint = (2 * on - 1).view(-1, 1, 1, 1) * self.offsets[concept]
        if not self.recipe.masked:
            return (images + self.regions[concept] * (flipped - decoded) + tint).clamp(0, 1)
        change = blur(flipped - decoded) / self.contrasts[concept]
        grey = images.shape[1] == 1
        strength = change * (flipped - images).sign() if grey else change.abs().amax(1, keepdim=True)
        mask = (self.recipe.mask_gain * strength - self.recipe.mask_floor).clamp(0, 1)
        return (images.lerp(flipped, mask * self.regions[concept]) + tint).clamp(0, 1)

    @torch.no_grad()
    def set(self, images: Tensor, concept: int, on: Tensor) -> Tensor:
        """Return the images with one switch turned to `on`, from its opposite."""
        posterior, own = self.vae.encode(images), torch.arange(self.vae.switches) == concept
        patterns = (posterior.switches.where(~own, value[:, None]) for value in (1 - on, on))
        decoded, flipped = (self.vae.decode(each, posterior.mean).sigmoid() for each in patterns)
        return self.edit(images, decoded, flipped, torch.full((len(images),), concept), on)

    @torch.no_grad()
    def switches(self, images: Tensor) -> Tensor:
        return torch.cat([self.vae.encode(chunk).switches for chunk in images.split(512)])
