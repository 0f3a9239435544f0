"""Photographs, which may differ in size and show their subject anywhere."""

from whybox.domains.image.photos.domain import Photographs
from whybox.domains.image.photos.inputs import Photos

__all__ = ["Photographs", "Photos"]
