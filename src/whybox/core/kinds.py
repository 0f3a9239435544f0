"""What a kind of input registers: how it is opened, and how its concepts are found and learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whybox.core.candidates import Discovered, Propose
from whybox.core.concepts import Concepts
from whybox.core.domain import Domain
from whybox.core.encoding import Encoding

ReadyMade = Callable[[Any], Any]
"""From a fit's inputs to a `Defined` concept."""


@dataclass(frozen=True)
class InputKind:
    """Only `domain` is required. The three functions are for labels, and take a `Supervision` first."""

    domain: type[Domain]
    proposers: Mapping[str, Propose] = field(default_factory=dict)
    """What proposes concepts in a discovery, for each name of a recipe."""
    encoding: Callable[[Any, Any, bool], Encoding] | None = None
    """Pretrained features, given any discovered concepts, and whether labels are read from them."""
    learn: Callable[[Any, Discovered], tuple[Concepts, np.ndarray]] | None = None
    """Learns where concepts live, beside the lists of words. It also returns the cross-fitted logits."""
    candidates: Callable[[Any, Any], Discovered] | None = None
    """Without `learn`: what labels are matched to. It too is given any discovered concepts."""
    instead_of: Sequence[type[Domain]] = ()
    """The domains whose inputs are of this kind, if `encoder` or `recipe` asks for it."""
    ready: Mapping[str, ReadyMade] = field(default_factory=dict)
    """The ready-made concepts, by name."""
