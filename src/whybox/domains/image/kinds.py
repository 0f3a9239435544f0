"""Aligned images and photographs as kinds of input."""

from typing import Any

from whybox.core.candidates import Discovered
from whybox.core.encoding import Embedded, Encoding
from whybox.core.kinds import InputKind
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.parts.proposing import find_parts, propose_parts
from whybox.domains.image.photos import Photographs
from whybox.domains.image.ready import READY
from whybox.domains.image.switches.fitting import propose_switches
from whybox.domains.image.switches.recipe import RECIPES
from whybox.supervised.concepts import Supervision


def _encoder(task: Supervision, found: Any) -> Encoder:
    return Encoder.of(task.encoder, task.device) if found is None else found.encoder


def _features(task: Supervision, found: Any, read: bool) -> Encoding:
    return Embedded.of(_encoder(task, found), task.inputs)


def _parts(task: Supervision, found: Any) -> Discovered:
    return find_parts(task.inputs, _encoder(task, found), task.rng)


ALIGNED_IMAGES = InputKind(AlignedImages, dict.fromkeys(RECIPES, propose_switches), ready=READY)
PHOTOGRAPHS = InputKind(
    Photographs,
    {"photos": propose_parts},
    _features,
    candidates=_parts,
    instead_of=[AlignedImages],
    ready=READY,
)
