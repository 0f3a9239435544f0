"""The kinds of input that read and edit named concepts in their own way. A new one adds a line to `KINDS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.domain import Domain
from whybox.core.encoding import Embedded, Encoding
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.parts.proposing import find_parts
from whybox.domains.image.photos import Photographs
from whybox.domains.text import Text, TextEncoder
from whybox.domains.text.clauses import teach_clauses
from whybox.domains.text.features import Sentences, WordCounts
from whybox.supervised.taught import SupervisedConcepts, Teaching


@dataclass(frozen=True)
class Kind:
    encoding: Callable[[Teaching, Any, bool], Encoding]
    """Features of whole inputs, given any discovered concepts, and whether a teacher must read from them."""

    teach: Callable[[Teaching, Discovered], tuple[SupervisedConcepts, np.ndarray]] | None = None
    """Learns where concepts live, beside the lists of words. It also returns the cross-fitted logits."""

    candidates: Callable[[Teaching, Any], Discovered] | None = None
    """Without `teach`: what labels are matched to. It too is given any discovered concepts."""

    instead_of: Sequence[type[Domain]] = ()  # those whose inputs are of this kind if `encoder` is named


def _text_features(teaching: Teaching, found: Any, read: bool) -> Encoding:
    embedder = Sentences(TextEncoder.of(teaching.encoder, teaching.device)) if read else WordCounts()
    return Embedded.of(embedder, teaching.inputs)


def _photo_encoder(teaching: Teaching, found: Any) -> Encoder:
    return Encoder.of(teaching.encoder, teaching.device) if found is None else found.encoder


def _photo_features(teaching: Teaching, found: Any, read: bool) -> Encoding:
    return Embedded.of(_photo_encoder(teaching, found), teaching.inputs)


def _parts(teaching: Teaching, found: Any) -> Discovered:
    return find_parts(teaching.inputs, _photo_encoder(teaching, found), teaching.rng)


KINDS: dict[type[Domain], Kind] = {
    Text: Kind(_text_features, teach=teach_clauses),
    Photographs: Kind(_photo_features, candidates=_parts, instead_of=[AlignedImages]),
}
