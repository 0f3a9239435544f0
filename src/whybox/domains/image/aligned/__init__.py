"""Images of one size."""

from whybox.domains.image.aligned.domain import AlignedImages
from whybox.domains.image.images import Images as Pictures

__all__ = ["AlignedImages", "Pictures"]
