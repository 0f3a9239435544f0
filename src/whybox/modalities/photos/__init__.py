"""Photographs, which may differ in size and show their subject anywhere."""

from whybox.modalities.photos.inputs import Photos
from whybox.modalities.photos.modality import Photographs

__all__ = ["Photographs", "Photos"]
