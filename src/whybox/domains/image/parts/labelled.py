"""What labels of photographs are read from, and matched to."""

from typing import Any

from whybox.core.candidates import Discovered
from whybox.core.encoding import Embedded, Encoding
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.parts.proposing import find_parts
from whybox.supervised.concepts import Supervision


def features(task: Supervision, found: Any, read: bool) -> Encoding:
    return Embedded.of(_encoder(task, found), task.inputs)


def parts(task: Supervision, found: Any) -> Discovered:
    return find_parts(task.inputs, _encoder(task, found), task.rng)


def _encoder(task: Supervision, found: Any) -> Encoder:
    return Encoder.of(task.encoder, task.device) if found is None else found.encoder
