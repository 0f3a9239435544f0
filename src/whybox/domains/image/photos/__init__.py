"""Photographs, which may differ in size and show their subject anywhere."""

from whybox.domains.image.images import Images as Photos
from whybox.domains.image.photos.domain import Photographs

__all__ = ["Photographs", "Photos"]
