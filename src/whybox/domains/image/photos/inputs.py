"""A batch of photographs, read one at a time and handed back in the user's type."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from PIL import Image

from whybox.blackbox import BlackBox
from whybox.core.domain import Inputs
from whybox.core.views import View
from whybox.domains.image.drawing import pictures
from whybox.io.image_files import ImageFiles
from whybox.io.image_format import ImageFormat, in_layout
from whybox.io.image_lists import in_dtype, resized
from whybox.tags import stored


@stored("photo-form")
@dataclass(frozen=True)
class Form:
    """How photographs are held. Those that keep their own sizes are drawn at the size of the format."""

    format: ImageFormat
    container: str  # "stack" (one array or tensor), "list" (of those), or "pil"

    def held(self, images: list[np.ndarray]) -> Any:
        """Put H × W × C images in this container and layout."""
        if self.container == "pil":
            return [Image.fromarray(each[..., 0] if each.shape[2] == 1 else each) for each in images]
        laid = [in_layout(each.transpose(2, 0, 1)[None], self.format.layout)[0] for each in images]
        if self.container == "list":
            return [self.format.typed(np.array(each, order="C")) for each in laid]
        return self.format.typed(np.array(laid, self.format.dtype, order="C"))

    def scaled(self, raw: np.ndarray) -> np.ndarray:
        """From the user's values to float32 from 0 to 1."""
        low, high = np.array([self.format.low, self.format.high], np.float32)
        values = raw.astype(np.float32)
        if low.any():
            values -= low
        values /= high - low if len(self.format.high) > 1 else (high - low).item()
        return values.clip(0, 1, out=values)

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        low, high = np.array([self.format.low, self.format.high], np.float32)
        return in_dtype(values.clip(0, 1) * (high - low) + low, self.format.dtype)


class Edit(NamedTuple):
    """New pixels for one photograph, and what its editor knows of the result without looking again."""

    picture: np.ndarray  # H × W × C, from 0 to 1
    where: np.ndarray  # H × W; outside it, the photograph is kept bit for bit
    note: object = None


@dataclass(frozen=True, eq=False)
class Photos(Inputs):
    store: ImageFiles | Sequence[np.ndarray]  # H × W × C each, in the user's dtype and range
    rows: np.ndarray  # positions in the store
    names: pd.Index
    own: Form  # that these came in
    asked: Form  # that the model takes
    notes: Sequence[object] | None = None  # of edits, for each position in the store
    folder_labels: np.ndarray | None = None

    @property
    def index(self) -> pd.Index:
        return self.names

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.own.format.shape)

    def take(self, rows: np.ndarray | slice) -> Self:
        labels = None if self.folder_labels is None else self.folder_labels[rows]
        return replace(self, rows=self.rows[rows], names=self.names[rows], folder_labels=labels)

    __getitem__ = take

    def raw(self, at: int) -> np.ndarray:
        """One photograph as H × W × C, in the user's dtype and range."""
        if isinstance(self.store, ImageFiles):
            return np.atleast_3d(self.store[self.rows[at : at + 1]][0])
        return self.store[self.rows[at]]

    def picture(self, at: int, size: tuple[int, int] | None = None) -> np.ndarray:
        """One photograph as float32 H × W × C from 0 to 1, by default at the size that the model sees."""
        return self.own.scaled(resized(self.raw(at), size) if size else self.raw(at))

    def key(self, at: int) -> bytes:
        """A hash of one photograph's content."""
        raw, format = np.ascontiguousarray(self.raw(at)), self.own.format
        digest = blake2b(repr((raw.shape, raw.dtype.name, format.low, format.high)).encode(), digest_size=16)
        digest.update(raw.data)
        return digest.digest()

    def note(self, at: int) -> object:
        return None if self.notes is None else self.notes[self.rows[at]]

    def edited(self, edits: Iterable[Edit]) -> Self:
        """These photographs after an edit of each."""
        store, notes = [], []
        for at, (picture, where, note) in enumerate(edits):
            store.append(np.array(self.raw(at)))
            store[-1][where] = self.own.unscaled(picture[where])
            notes.append(note)
        return replace(self, store=store, rows=np.arange(len(store)), notes=notes)

    def for_user(self) -> Any:
        return self.own.held([self.raw(at) for at in range(len(self))])

    def for_model(self) -> Any:
        own, asked = self.own.format, self.asked.format
        if (own.dtype, own.low, own.high) == (asked.dtype, asked.low, asked.high):
            return self.asked.held([self.raw(at) for at in range(len(self))])
        return self.asked.held([self.asked.unscaled(self.picture(at)) for at in range(len(self))])

    @property
    def source(self) -> Self:
        return self

    def put_to(self, box: BlackBox) -> np.ndarray:
        at_once = box.batch_size or box._caller.rows_a_batch(self.shape)
        return box.predict_proba(self.for_model() if len(self) <= at_once else _Unread(self))

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        return pictures(self.pixels, places.values())

    def differences(self, edited: Self) -> Any:
        return self.places([(self.raw(at) != edited.raw(at)).any(axis=2) for at in range(len(self))])

    def places(self, pieces: Any) -> Any:
        """N × H × W masks, or a list of masks if they differ in size."""
        return np.array(pieces) if len({each.shape for each in pieces}) == 1 else list(pieces)

    @property
    def pixels(self) -> np.ndarray:
        pixels = np.empty(self.shape, dtype=np.float32)
        for at in range(len(self)):
            pixels[at] = self.picture(at, self.own.format.shape[1:]).transpose(2, 0, 1)
        return pixels


@dataclass(frozen=True)
class _Unread:
    """Photographs that the black box reads a batch at a time."""

    photos: Photos

    @property
    def shape(self) -> tuple[int, ...]:
        return self.photos.shape

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, rows: np.ndarray | slice) -> Any:
        return self.photos.take(rows).for_model()
