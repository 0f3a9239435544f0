"""A folder or zip of image files, decoded when they are asked for."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import ExifTags, Image, ImageOps

from whybox.domains.image.depth import DEEP_MODES, Depth, deep_values, depth_of, is_cut_short
from whybox.errors import WhyboxError, encodable, warn
from whybox.io.folders import walk
from whybox.io.limits import MAX_FILE_PIXELS, MAX_PIXELS, MAX_UNPACKED, check_unpacked

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"]  # not EPS, which would start Ghostscript
GREY_MODES = {"1", "L", "LA", *DEEP_MODES}
CACHE_BYTES = 256 * 2**20
BROKEN = (OSError, ValueError, SyntaxError, RuntimeError, EOFError, BadZipFile, zlib.error)


class ImageFiles:
    """Indexed like a uint8 array of N × H × W × C.

    `shape` fixes channels, height and width. Otherwise files take `size` if they differ in size or are too
    large, and failing that their commonest size. `depth` is that of the fit's files, if they had over 8 bits.
    """

    def __init__(
        self,
        path: Path,
        shape: tuple[int, int, int] | None = None,
        size: tuple[int, int] | None = None,
        depth: Depth | None = None,
    ) -> None:
        self.path = path.absolute()
        self.archive = None if path.is_dir() or path.suffix.lower() in SUFFIXES else _archive(path)
        self.names = self._listing()
        headers = [self._header(name) for name in self.names]
        deep = [name for name, (mode, _) in zip(self.names, headers, strict=True) if mode in DEEP_MODES]
        self.depth = depth_of(map(self._deep, deep), depth, path)
        channels = shape[0] if shape else self._channels([mode for mode, _ in headers])
        self._sizes = [each for _, each in headers]
        self.shape = shape or (channels, *_common_size(self._sizes, size))
        self.resized = any(each != self.shape[1:] for each in self._sizes)
        self._cache: dict[int, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker opens the zip for itself, and keeps a cache of its own."""
        return vars(self) | {"archive": self.archive is not None, "_cache": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, archive=_archive(state["path"]) if state["archive"] else None)

    def at(self, shape: tuple[int, int, int]) -> "ImageFiles":
        """The same files, read with these channels, height and width."""
        if shape == self.shape:
            return self
        files = object.__new__(ImageFiles)
        vars(files).update(vars(self), shape=shape, _cache={})
        return files

    @property
    def folders(self) -> np.ndarray | None:
        """The folder of each file, if they lie in several."""
        parents = [encodable(PurePosixPath(name).parent.name) for name in self.names]
        return np.array(parents) if len(set(parents)) > 1 and all(parents) else None

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, positions: Any) -> np.ndarray:
        channels, height, width = self.shape
        if np.ndim(positions):
            images = np.array([self[each] for each in positions], np.uint8)
            return images.reshape(-1, height, width, channels)
        if positions in self._cache:
            return self._cache[positions]
        image = self._decode(self.names[positions]).convert("RGB" if channels == 3 else "L")
        if image.size[::-1] != self._sizes[positions]:
            raise WhyboxError(f"{self.names[positions]} is turned by a tag at its end. Save it upright.")
        pixels = np.atleast_3d(np.array(image.resize((width, height), Image.Resampling.BILINEAR)))
        if len(self._cache) * pixels.size < CACHE_BYTES:
            self._cache[positions] = pixels
        return pixels

    def _listing(self) -> list[str]:
        if self.archive:
            names = [entry.filename for entry in self.archive.infolist() if not entry.is_dir()]
        elif self.path.is_dir():
            names = [each.relative_to(self.path).as_posix() for each in walk(self.path) if not each.is_dir()]
        else:
            return [self.path.name]
        shown = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX/)", name)]
        images = [name for name in shown if PurePosixPath(name).suffix.lower() in SUFFIXES]
        if not images:
            raise WhyboxError(
                f"Expected image files ({' '.join(sorted(SUFFIXES))}) in {self.path}, found none."
            )
        return sorted(images)

    @contextmanager
    def _opened(self, name: str) -> Iterator[Image.Image]:
        folder = self.path if self.path.is_dir() else self.path.parent
        try:
            with (
                self.archive.open(name) if self.archive else (folder / name).open("rb") as file,
                Image.open(file, formats=FORMATS) as image,
            ):
                if image.width * image.height > MAX_FILE_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError as error:
            raise WhyboxError(f"{name} has over {MAX_FILE_PIXELS:,} pixels, the limit. Shrink it.") from error
        except BROKEN as error:
            reason = "it is not an image" if isinstance(error, Image.UnidentifiedImageError) else error
            raise WhyboxError(f"Cannot read {name} in {self.path}: {reason}. Mend or remove it.") from error

    def _header(self, name: str) -> tuple[str, tuple[int, int]]:
        with self._opened(name) as image:
            # This reads XMP too. A PNG's own method would decode it, and a TIFF's size heeds its tag.
            tag = ExifTags.Base.Orientation
            turned = Image.Image.getexif(image).get(tag) in (5, 6, 7, 8) and tag not in getattr(
                image, "tag_v2", ()
            )
            return image.mode, image.size if turned else (image.height, image.width)

    def _deep(self, name: str) -> np.ndarray:
        with self._opened(name) as image:
            values = deep_values(image)
        if not np.isfinite(values).all():
            raise WhyboxError(f"{name} in {self.path} has NaN or infinite pixels. Fill them, or remove it.")
        return values

    def _decode(self, name: str) -> Image.Image:
        """Upright, in eight bits, and with white behind what is transparent."""
        with self._opened(name) as opened:
            if self.depth and opened.mode in DEEP_MODES:
                black, white = self.depth
                values = (deep_values(opened).astype(float) - black) * (255 / (white - black))
                return Image.fromarray(values.round().clip(0, 255).astype(np.uint8))
            if is_cut_short(opened):
                warn(
                    f"Some colour images in {self.path} use little of their 16 bits, and are read nearly "
                    "black. Scale them to the full range, or save them in 8 bits."
                )
            return upright(opened)

    def _channels(self, modes: list[str]) -> int:
        """Grey files that were saved in a colour mode, among grey ones, do not make the set colourful."""
        others = [name for name, mode in zip(self.names, modes, strict=True) if mode not in GREY_MODES]
        tints = (np.ptp(np.asarray(self._decode(name).convert("RGB")), axis=2).max() for name in others)
        return 3 if len(others) == len(modes) or any(each > 2 for each in tints) else 1


def names_image(words: str) -> bool:
    """Tell the path of an image file from a text. One with spaces must exist."""
    is_named = words.lower().endswith(tuple(SUFFIXES))
    return is_named and (" " not in words or os.path.isfile(words))  # noqa: PTH113


def upright(image: Image.Image) -> Image.Image:
    """Turn an image as its EXIF or XMP says, and put white behind what is transparent."""
    image = ImageOps.exif_transpose(image)
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def _archive(path: Path) -> ZipFile:
    try:
        archive = ZipFile(path)
    except BROKEN as error:
        raise WhyboxError(
            f"Expected a folder, .zip, .npy or .npz of images; {path} is none: {error}."
        ) from error
    check_unpacked(archive, MAX_UNPACKED, "Unpack it, and give the folder.")
    return archive


def _common_size(sizes: list[tuple[int, int]], wanted: tuple[int, int] | None) -> tuple[int, int]:
    (height, width), count = Counter(sizes).most_common(1)[0]
    if wanted and (count < len(sizes) or height * width > MAX_PIXELS):
        return wanted
    if count < len(sizes):
        warn(f"{len(sizes) - count:,} of {len(sizes):,} images are resized to {height}×{width}, like most.")
    return height, width
