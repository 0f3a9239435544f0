"""A batch of images, real or edited: checked once, read lazily, and handed back in the user's type."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.domain import Inputs
from whybox.core.views import View
from whybox.domains.image.drawing import pictures
from whybox.domains.image.files import ImageFiles
from whybox.domains.image.format import ImageFormat, tensor_form, value_range
from whybox.domains.image.lists import resized
from whybox.errors import WhyboxError, encodable
from whybox.io import arrays
from whybox.io.limits import MAX_PIXELS

Store = np.ndarray | ImageFiles | list[np.ndarray]
"""H × W × C images in the user's dtype and range. Only those in a list may differ in size."""


class Edit(NamedTuple):
    """New pixels for one image, and what its editor knows of the result without looking again."""

    picture: np.ndarray  # H × W × C, from 0 to 1
    where: np.ndarray  # H × W; outside it, the image is kept bit for bit
    note: object = None


@dataclass(frozen=True, eq=False)
class Images(Inputs):
    store: Store
    rows: np.ndarray  # positions in the store
    names: pd.Index
    own: ImageFormat  # that these came in
    format: ImageFormat  # that the model takes
    labels: np.ndarray | None = None  # their folders, or the labels in a .npz
    notes: list[object] | None = None  # of edits, for each position in the store
    unrounded: np.ndarray | None = None  # the pixels of edits, before they were put in the user's dtype

    @classmethod
    def of(cls, store: Store, format: ImageFormat) -> Self:
        return cls(store, np.arange(len(store)), pd.RangeIndex(len(store)), format, format)

    @classmethod
    def drawn(cls, pixels: np.ndarray, format: ImageFormat) -> Self:
        """Make new images of N × C × H × W pixels."""
        return replace(cls.of(format.unscaled(pixels.transpose(0, 2, 3, 1)), format), unrounded=pixels)

    @property
    def index(self) -> pd.Index:
        return self.names

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.own.shape)

    @property
    def source(self) -> Self:
        return self

    @property
    def pixels(self) -> np.ndarray:
        if self.unrounded is not None:
            return self.unrounded
        raw, (channels, height, width) = self._raw(), self.own.shape
        if isinstance(raw, list):
            raw = np.reshape([resized(each, (height, width)) for each in raw], (-1, height, width, channels))
        return np.ascontiguousarray(self.own.scaled(raw).transpose(0, 3, 1, 2))

    def take(self, rows: np.ndarray | slice) -> Self:
        labels, unrounded = (None if each is None else each[rows] for each in (self.labels, self.unrounded))
        return replace(self, rows=self.rows[rows], names=self.names[rows], labels=labels, unrounded=unrounded)

    __getitem__ = take

    def raw(self, at: int) -> np.ndarray:
        """Return one image as H × W × C, in the user's dtype and range."""
        return self.store[self.rows[at]]

    def picture(self, at: int, size: tuple[int, int] | None = None) -> np.ndarray:
        """Return one image as float32 H × W × C from 0 to 1, by default at the size that the model sees."""
        return self.own.scaled(resized(self.raw(at), size) if size else self.raw(at))

    def key(self, at: int) -> bytes:
        """Hash one image's content."""
        raw, own = np.ascontiguousarray(self.raw(at)), self.own
        digest = blake2b(repr((raw.shape, raw.dtype.name, own.low, own.high)).encode(), digest_size=16)
        digest.update(raw.data)
        return digest.digest()

    def note(self, at: int) -> object:
        return None if self.notes is None else self.notes[self.rows[at]]

    def edited(self, edits: Iterable[Edit]) -> Self:
        """Apply one edit to each image."""
        store, notes = [], []
        for at, (picture, where, note) in enumerate(edits):
            store.append(np.array(self.raw(at)))
            store[-1][where] = self.own.unscaled(picture[where])
            notes.append(note)
        return self.holding(store, notes=notes)

    def with_pixels(self, pixels: np.ndarray) -> Self:
        """Replace the pixels of images of one size. Those that stay the same are kept bit for bit."""
        raw, new = np.asarray(self._raw()), pixels.transpose(0, 2, 3, 1)
        store = np.where(new == self.own.scaled(raw), raw, self.own.unscaled(new))
        return self.holding(store, unrounded=pixels)

    def holding(self, store: Store, **changes: Any) -> Self:
        """Return other images under the same names."""
        return replace(self, store=store, rows=np.arange(len(store)), **changes)

    def for_user(self) -> Any:
        return self.own.held(self._raw())

    def for_model(self) -> Any:
        own, format = self.own, self.format
        if (own.dtype, own.low, own.high) == (format.dtype, format.low, format.high):
            return format.held(self._raw())
        return format.held([format.unscaled(own.scaled(each)) for each in self._raw()])

    def put_to(self, box: BlackBox) -> np.ndarray:
        return box.predict_lazily(lambda rows: self.take(rows).for_model(), self.shape)

    def differences(self, edited: Self) -> Any:
        return self.places([(self.raw(at) != edited.raw(at)).any(axis=2) for at in range(len(self))])

    def places(self, pieces: Any) -> Any:
        """Return N × H × W masks, or a list of masks if they differ in size."""
        return list(pieces) if len({each.shape for each in pieces}) > 1 else np.array(pieces, bool)

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        return pictures(self.pixels, places.values())

    def _raw(self) -> np.ndarray | list[np.ndarray]:
        if isinstance(self.store, list):
            return [self.store[row] for row in self.rows]
        return np.asarray(self.store[self.rows])


def as_images(source: Any, like: ImageFormat | None = None, *, size: tuple[int, int] | None = None) -> Images:
    """Open images of one size: an array, a tensor, a list, or the path of a folder, .zip, .npy or .npz.

    `like` is the format of the fit. `size` is the height and width for files that differ or are too large.
    """
    if isinstance(source, Images):
        if like is None or like == source.format:
            return source
        if isinstance(source.store, ImageFiles) and source.own.shape == like.shape:
            return replace(source, format=like)
        return replace(as_images(source.for_user(), like), names=source.names, labels=source.labels)
    if not isinstance(source, str | os.PathLike):
        return _of_array(arrays.as_array(source), like, tensor_form(source))
    if not (path := Path(source)).exists():
        raise WhyboxError(f"There is no file or folder {source}. Check the path.")
    if path.suffix.lower() in arrays.SUFFIXES:
        array, labels = arrays.read_arrays(path)
        return replace(_of_array(array, like), labels=labels)
    files = ImageFiles(path, like.shape if like else None, size, like.depth if like else None)
    _check_shape(files.shape, like)
    layout, names = "NHW" if files.shape[0] == 1 else "NHWC", pd.Index(map(encodable, files.names))
    own = ImageFormat(files.shape, layout, "uint8", high=(255.0,), depth=files.depth)
    return Images(files, np.arange(len(files)), names, own, like or own, files.folders)


def _of_array(array: np.ndarray, like: ImageFormat | None, tensor: bool | str = False) -> Images:
    if array.dtype.kind not in "buif":
        raise WhyboxError(f"Expected images as numbers, or a folder of files, got values of {array.dtype}.")
    layout = arrays.layout_of(array.shape)
    images = arrays.channels_first(array, layout)
    _check_shape(images.shape[1:], like)
    if not len(images):
        raise WhyboxError("Expected at least one image, got none.")
    own = ImageFormat(images.shape[1:], layout, array.dtype.name, *value_range(images, like), tensor)
    return replace(Images.of(images.transpose(0, 2, 3, 1), own), format=like or own)


def _check_shape(shape: tuple[int, ...], like: ImageFormat | None) -> None:
    _, height, width = shape
    if height * width > MAX_PIXELS or min(height, width) < 4:
        raise WhyboxError(
            f"Expected images from 4×4 up to {MAX_PIXELS:,} pixels, got {height}×{width}. "
            "Shrink large ones; for files, --resize does that."
        )
    if like and shape != like.shape:
        raise WhyboxError(
            f"Expected images of {like.shape} (channels, height, width), as in the fit, got {shape}. "
            "Resize them, or give them as files."
        )
