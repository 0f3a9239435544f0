"""The kinds of input. A new one adds a line to `KINDS`."""

from typing import Any

from whybox.core.domain import Domain
from whybox.core.kinds import InputKind
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.kinds import ALIGNED_IMAGES, PHOTOGRAPHS
from whybox.domains.opaque import Opaque
from whybox.domains.table.kind import TABLES
from whybox.domains.text.kind import TEXTS

KINDS: list[InputKind] = [TABLES, ALIGNED_IMAGES, PHOTOGRAPHS, TEXTS]
"""The last one that claims an input gets it. What none claims is a table."""


def domain_for(X: Any, encoded: bool = False) -> type[Domain]:
    """Decide the kind of a fit's input. What a user's encoder reads stays as it is, unless it is in files."""
    if encoded:
        return AlignedImages if AlignedImages.in_files(X) else Opaque
    return next((each for each in reversed(KINDS) if each.domain.claims(X)), TABLES).domain


def kind_of(domain: type[Domain]) -> InputKind:
    return next((each for each in KINDS if each.domain is domain), InputKind(domain))


def alternatives(domain: type[Domain]) -> list[InputKind]:
    """The other kinds that may take this domain's inputs."""
    return [each for each in KINDS if domain in each.instead_of]
