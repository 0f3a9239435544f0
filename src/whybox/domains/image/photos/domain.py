"""Open photographs, and bring them to the size and form that the black box sees."""

import math
import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image

from whybox.blackbox import BlackBox
from whybox.core.domain import Domain
from whybox.domains.image.photos.inputs import Form, Photos
from whybox.io.image_files import ImageFiles
from whybox.io.image_lists import conformed, listed, with_channels
from whybox.io.images import ImageFormat, Images, as_images
from whybox.io.limits import MAX_PIXELS
from whybox.tags import stored

USUAL_SIZE = (224, 224)  # of most image models; for photographs of many sizes that must have one
VALUES_AT_ONCE = 2**23


@stored("photographs")
@dataclass(frozen=True)
class Photographs(Domain):
    """Photographs are edited at the black box's size, if it has one.

    Otherwise they keep the size that they share. If they share none, files are read at 224 × 224, and the
    photographs of a list keep each its own.
    """

    form: Form  # that the model takes
    uneven: bool  # whether the fit's photographs differed in size
    own_sizes: bool  # whether each reaches the model at its own
    noun = "photograph"
    most_fitted = 1000
    sample = 120

    @staticmethod
    def claims(X: Any) -> bool:
        """Only a list of images that differ in size cannot be aligned images."""
        if isinstance(X, Photos):
            return True
        if not isinstance(X, list | tuple):
            return False
        shapes = {each.size if isinstance(each, Image.Image) else getattr(each, "shape", ()) for each in X}
        return len(shapes) > 1 and all(len(each) in (2, 3) for each in shapes)

    @staticmethod
    def load(X: Any) -> Photos:
        return _loaded(X, None)

    @classmethod
    def of(cls, X: Photos, keep: Collection[Hashable] = ()) -> Self:
        if isinstance(X.store, ImageFiles):
            return cls(X.own, X.store.resized, own_sizes=False)
        sizes = {X.store[row].shape[:2] for row in X.rows}
        uneven, container = len(sizes) > 1, X.own.container
        form = Form(X.own.format, container if uneven or container == "pil" else "stack")
        return cls(_sized(form, USUAL_SIZE if uneven else _within_limit(sizes.pop())), uneven, uneven)

    def beside(self, box: BlackBox) -> Self:
        steps, size = box._caller.prepare, self.form.format.shape[1:]
        if steps is None and not box._declared.network:
            return self
        # Enlarging photographs of one size would add nothing to them, so the black box is left to do it.
        if steps and steps.resize and (self.uneven or math.prod(steps.resize) < math.prod(size)):
            size = (steps.resize[0], steps.resize[1])
        return replace(self, form=_sized(Form(self.form.format, "stack"), size), own_sizes=False)

    def open(self, X: Any) -> Photos:
        photos, shape = _loaded(X, self.form.format), self.form.format.shape
        if isinstance(photos.store, ImageFiles):
            format = replace(photos.own.format, shape=shape, layout="NHWC" if shape[0] == 3 else "NHW")
            return replace(photos, store=photos.store.at(shape), own=Form(format, "stack"), asked=self.form)
        images = [photos.store[row] for row in photos.rows]
        return replace(
            photos,
            store=[conformed(each, shape[0], self._size_of(each)) for each in images],
            rows=np.arange(len(images)),
            own=_sized(Form(with_channels(photos.own.format, shape[0]), photos.own.container), shape[1:]),
            asked=self.form,
            notes=None,
        )

    @property
    def at_once(self) -> int:
        return int(np.clip(VALUES_AT_ONCE // math.prod(self.form.format.shape), 1, 256))

    @property
    def described(self) -> str:
        channels, height, width = self.form.format.shape
        size = "of their own sizes" if self.own_sizes else f"at {height} × {width}"
        return f"{'grey' if channels == 1 else 'colour'} photographs {size}"

    @property
    def image_format(self) -> ImageFormat:
        return self.form.format

    def _size_of(self, image: np.ndarray) -> tuple[int, int]:
        return _within_limit(image.shape[:2]) if self.own_sizes else self.form.format.shape[1:]


def _loaded(X: Any, like: ImageFormat | None) -> Photos:
    """The photographs at the sizes that they came in. Files are still unread."""
    if isinstance(X, Photos):
        return X
    if isinstance(X, str | os.PathLike):
        is_array = str(X).lower().endswith((".npy", ".npz"))
        X = as_images(X, None if is_array else like, size=USUAL_SIZE)
    if not isinstance(X, Images):
        store, format = listed(X, like)
        is_pil = isinstance(X[0], Image.Image)
        form = Form(format, "pil" if is_pil else "list" if isinstance(X, Sequence) else "stack")
        return Photos(store, np.arange(len(store)), pd.RangeIndex(len(store)), form, form)
    if isinstance(X.store, ImageFiles):
        form = Form(X.own, "stack")
        return Photos(X.store, X.rows, X.index, form, form, folder_labels=X.folder_labels)
    store, format = listed([X.store[row] for row in X.rows], like)
    form = Form(replace(format, tensor=X.own.tensor), "stack")
    return Photos(store, np.arange(len(store)), X.index, form, form, folder_labels=X.folder_labels)


def _sized(form: Form, size: tuple[int, int]) -> Form:
    return replace(form, format=replace(form.format, shape=(form.format.shape[0], *size)))


def _within_limit(size: tuple[int, ...]) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(MAX_PIXELS / math.prod(size)))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
