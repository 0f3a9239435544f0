"""Images of one size."""

from whybox.domains.image.aligned.domain import AlignedImages, Pictures

__all__ = ["AlignedImages", "Pictures"]
