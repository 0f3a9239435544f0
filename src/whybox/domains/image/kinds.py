"""Aligned images and photographs as kinds of input."""

from whybox.core.kinds import InputKind
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.photos import Photographs
from whybox.domains.image.ready import READY
from whybox.domains.image.switches.recipe import RECIPES
from whybox.lazy import deferred

_switches = deferred("whybox.domains.image.switches.fitting", "propose_switches")
ALIGNED_IMAGES = InputKind(AlignedImages, dict.fromkeys(RECIPES, _switches), ready=READY)
PHOTOGRAPHS = InputKind(
    Photographs,
    {"photos": deferred("whybox.domains.image.parts.proposing", "propose_parts")},
    deferred("whybox.domains.image.parts.labelled", "features"),
    candidates=deferred("whybox.domains.image.parts.labelled", "parts"),
    instead_of=[AlignedImages],
    ready=READY,
)
