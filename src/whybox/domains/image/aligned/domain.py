"""Open images, and hand their edits back in the user's layout and range."""

import math
import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from whybox.core.domain import Domain, Inputs
from whybox.core.encoding import Encoding
from whybox.core.segments import Segments
from whybox.domains.image.format import ImageFormat
from whybox.domains.image.images import Images, as_images
from whybox.lazy import deferred
from whybox.tags import stored

VALUES_AT_ONCE = 2**22
_patch_encoder = deferred("whybox.domains.image.aligned.patches", "PatchEncoder.of")


@stored("aligned-images")
@dataclass(frozen=True)
class AlignedImages(Domain):
    format: ImageFormat
    noun = "image"
    files = "paths"
    most_fitted = 20_000
    sample = 400

    @staticmethod
    def in_files(X: Any) -> bool:
        return isinstance(X, str | os.PathLike | Images)

    @staticmethod
    def claims(X: Any) -> bool:
        if AlignedImages.in_files(X):
            return True
        if hasattr(X, "shape"):
            return len(X.shape) > 2
        return isinstance(X, Sequence) and len(X) > 0 and np.ndim(X[0]) > 1

    @staticmethod
    def load(X: Any) -> Images:
        return as_images(X)

    @classmethod
    def of(cls, X: Images, keep: Collection[Hashable] = ()) -> Self:
        return cls(X.format)

    def open(self, X: Any) -> Images:
        return as_images(X, self.format)

    def segments(self, inputs: Images, gap: Any) -> Segments:
        from whybox.domains.image.regions import Regions

        return Regions.of(inputs)

    def misfit(self, inputs: Inputs) -> str:
        from whybox.domains.image.aligned.alignment import NOT_ALIGNED, are_unaligned

        return NOT_ALIGNED if are_unaligned(inputs) else ""

    def encoding(self, inputs: Inputs, rng: np.random.Generator) -> Encoding:
        return _patch_encoder(inputs.source, rng)

    @property
    def checks(self) -> list[Any]:
        from whybox.domains.image.aligned.checks import pixels

        return [pixels]

    @property
    def at_once(self) -> int:
        return int(np.clip(VALUES_AT_ONCE // math.prod(self.format.shape), 1, 512))

    @property
    def described(self) -> str:
        channels, height, width = self.format.shape
        return f"{'grey' if channels == 1 else 'colour'} images of {height} × {width}"

    @property
    def image_format(self) -> ImageFormat:
        return self.format
