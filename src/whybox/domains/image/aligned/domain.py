"""Open images, and hand their edits back in the user's layout and range."""

import math
import os
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.domain import Domain, Inputs
from whybox.core.views import View
from whybox.domains.image.aligned.alignment import NOT_ALIGNED, are_unaligned
from whybox.domains.image.aligned.patches import PatchEncoder
from whybox.domains.image.drawing import pictures
from whybox.io.image_format import channels_first
from whybox.io.images import ImageFormat, Images, as_images
from whybox.tags import stored

VALUES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Pictures(Inputs):
    images: Images
    unrounded: np.ndarray | None = None  # the pixels of edits, before they were put in the user's dtype

    @classmethod
    def drawn(cls, pixels: np.ndarray, format: ImageFormat) -> Self:
        """New images, in the form that the model takes."""
        raw, rows = replace(format, tensor=False).restore(pixels), np.arange(len(pixels))
        return cls(Images(raw, rows, format, format, pd.RangeIndex(len(rows))), pixels)

    @property
    def index(self) -> pd.Index:
        return self.images.index

    @property
    def source(self) -> Images:
        return self.images

    @property
    def pixels(self) -> np.ndarray:
        return self.images.pixels() if self.unrounded is None else self.unrounded

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.images[rows], None if self.unrounded is None else self.unrounded[rows])

    def edited(self, pixels: np.ndarray) -> Self:
        raw = np.asarray(self.images.restore(pixels))
        return type(self)(replace(self.images, store=raw, rows=np.arange(len(raw))), pixels)

    def for_user(self) -> Any:
        return replace(self.images, format=self.images.own).for_model()

    def for_model(self) -> Any:
        return self.images.for_model()

    def put_to(self, box: BlackBox) -> np.ndarray:
        return box.predict_proba(self.images)  # which reads files a batch at a time

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        return pictures(self.pixels, places.values())

    def differences(self, edited: Self) -> np.ndarray:
        old, new = (channels_first(np.asarray(e.for_user()), e.images.own.layout) for e in (self, edited))
        return (old != new).any(axis=1)


@stored("aligned-images")
@dataclass(frozen=True)
class AlignedImages(Domain):
    format: ImageFormat
    noun = "image"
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

    def open(self, X: Any) -> Pictures:
        return Pictures(as_images(X, self.format))

    def misfit(self, inputs: Inputs) -> str:
        return NOT_ALIGNED if are_unaligned(inputs) else ""

    def encoding(self, inputs: Inputs, rng: np.random.Generator) -> PatchEncoder:
        return PatchEncoder.of(inputs.source, rng)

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
