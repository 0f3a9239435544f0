"""Images of one size."""

from whybox.modalities.images.modality import AlignedImages, Pictures

__all__ = ["AlignedImages", "Pictures"]
