"""Every setting of a fit. The default and the published method are two values of one class."""

from dataclasses import dataclass
from typing import Literal

from whybox.tags import stored


@stored("recipe")
@dataclass(frozen=True)
class Recipe:
    """Weights are relative to a reconstruction loss that is summed over the pixels of one image."""

    # The model of Tran et al.
    networks: Literal["dense", "paper"] = "dense"
    likelihood: Literal["bernoulli", "l2"] = "bernoulli"
    reconstruction: float = 1.0
    global_variants: int = 16
    shift: float = 0.5  # δ, which keeps a switch that is on apart from one that is off
    fold_variants: bool = True
    fold_global: bool = False  # folding wastes half of each global variant's range
    kl_variants: float = 2.0  # λ₁; lower leaves the class in the global variants, higher blurs the images
    kl_switches: float = 1.0  # λ₂
    compact: float = 0.0  # λ₃
    compact_ramp: int = 0  # steps over which λ₃ rises, in stairs of 100
    directional: float = 100.0  # λ₄
    flow: float = 0.0  # λ_CE; with seeded switches it costs time and gains nothing
    flow_prior: Literal["batch", "independent"] = "batch"  # p*(γ), or the VAE's own prior
    flow_samples: int = 4  # N_c
    batch: int = 128
    rate: float = 2e-3
    steps: int = 1500  # for up to three concepts, and more beyond; used when `epochs` is None
    epochs: int | None = None

    # What the default adds.
    seeded: bool = True  # seed the switches from the black box's answers; all below it need this
    gradients: bool = False  # differentiate the black box itself, not its stand-in
    warm_up: float = 0.4  # the share of steps that only learn the images
    supervision: float = 40.0  # of the switches, by their seeds
    masked: bool = True  # blend the flipped decoding into the image, instead of adding the decoded change
    mask_gain: float = 8.0  # with the floor: no edit under a decoded change of 0.06, a full one over 0.19
    mask_floor: float = 0.5
    bounded: bool = True  # keep edits to regions that the black box responds to
    real: float = 0.3  # pull toward the target's real image nearest the edit; a mean of several blurs
    crowd: float = 10.0  # the neighbour vote: the edit should lie among real images of its target class
    steering: float = 3.0  # toward the stand-in's target class; more buys confirmed flips with speckle
    local: float = 0.4  # per pixel changed outside the concept's part; without it edits redraw the image
    one_way: float = 0.2  # per pixel changed the wrong way (grey images)
    crisp: float = 0.5  # per pixel made half-tone (grey images); without it edits smudge
    smooth: float = 0.1  # per step between neighbouring pixels of the change (colour images)
    most_images: int = 12_000


DEFAULT = Recipe()

# Appendix A.5, for MNIST. The paper leaves N_c and the scale of the L2 loss open.
PAPER = Recipe(
    networks="paper",
    likelihood="l2",
    reconstruction=1.5,
    global_variants=8,
    fold_global=True,
    kl_variants=1.0,
    compact=100.0,
    compact_ramp=2000,
    directional=1000.0,
    flow=50.0,
    flow_samples=100,
    batch=256,
    rate=5e-4,
    epochs=30,
    seeded=False,
    gradients=True,
    warm_up=0.0,
    masked=False,
    most_images=100_000,
)

RECIPES = {"default": DEFAULT, "paper": PAPER}
