"""Patch features of photographs, from a pretrained network or a user's function, each computed once."""

import math
import os
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Generic, Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from whybox.core.probing import Probe
from whybox.domains.image.lists import resized
from whybox.domains.image.photos import Photos
from whybox.errors import WhyboxError
from whybox.io.progress import progress
from whybox.pretrained import MOST_HELD, Pretrained
from whybox.tags import GIVEN, stored

DEFAULT = "facebook/dinov2-small"
SIDE = 224
GRID = 16  # patches along a side; another encoder's are resampled to it
PATCH_SIDES = (2, 4, 8, 14, 16, 32)
LEADING = (0, 1, 2, 5, 9)  # class and register tokens, which come before the patches
AT_ONCE = 16
ON_CPU = 4  # photographs in one pass, so that the activations stay in the processor's cache
CACHE_BYTES = 2**29  # the default encoder's features of 2,700 photographs
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}

Kept = TypeVar("Kept")


class Cache(Generic[Kept]):
    """Holds the values that were stored last, up to a number of bytes. A copy in another process is empty."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.held: OrderedDict[bytes, Kept] = OrderedDict()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self.limit,)

    def put(self, key: bytes, value: Kept, size: int) -> None:
        self.held[key] = value
        while len(self.held) * size > self.limit:
            self.held.popitem(last=False)


@stored("photo-encoder")
@dataclass(frozen=True, eq=False)
class Encoder:
    pretrained: Pretrained | None
    verbose: bool = False
    encoder: Callable[[Any], Any] | None = field(default=None, metadata=GIVEN)  # if there is no `pretrained`
    probe: Probe = field(default_factory=Probe)
    half: bool = False  # whether products are in bfloat16 on a processor that has it

    @classmethod
    def of(cls, given: Any, device: str = "auto", verbose: bool = False) -> Self:
        """From None, a model's name or folder, or a function of a batch in the black box's form."""
        if callable(given):
            return cls(None, verbose, given)
        if given is not None and not isinstance(given, str | os.PathLike):
            raise WhyboxError(
                f"Expected encoder to be a model's name, a folder or a function, got {given!r}."
            )
        return cls(Pretrained.find(DEFAULT if given is None else given, device), verbose, half=True)

    @cached_property
    def _cache(self) -> Cache[np.ndarray]:
        source = self.pretrained and self.pretrained.source
        return _shared(source, source.stamp, self.half) if source else Cache(CACHE_BYTES)

    def patches(self, photos: Photos) -> Iterator[np.ndarray]:
        """Yield GRID² × features for each photograph."""
        if len(photos):
            exact = replace(self, half=False)  # so that the run knows its encoder on any processor
            self.probe.check(lambda: exact._encoded(_test_card(photos))[0][:: GRID + 1].astype(np.float32))
        keys = [photos.key(at) for at in range(len(photos))]
        new = len(set(keys) - self._cache.held.keys())
        title = "Encoding photographs" if self.verbose and new > 4 * AT_ONCE else None
        with progress(title, len(keys)) as advance:
            for start in range(0, len(keys), AT_ONCE):
                some = keys[start : start + AT_ONCE]
                found = {key: each for key in some if (each := self._cache.held.get(key)) is not None}
                missing = {key: start + at for at, key in enumerate(some) if key not in found}
                if missing:
                    encoded = self._encoded(photos.take(np.array(list(missing.values()))))
                    for key, features in zip(missing, encoded, strict=True):
                        found[key] = features
                        self._cache.put(key, features, features.nbytes)
                for key in some:
                    advance()
                    yield found[key].astype(np.float32)

    def pooled(self, photos: Photos) -> np.ndarray:
        """Photographs × features: the mean of each one's patches."""
        return np.array([each.mean(axis=0) for each in self.patches(photos)])

    @torch.no_grad()
    def _encoded(self, photos: Photos) -> list[np.ndarray]:
        if self.pretrained is None and not callable(self.encoder):
            raise WhyboxError(
                "These parts were found with your own encoder. Pass it: wb.load(..., encoder=)."
            )
        try:
            output = self._function(photos)
        except WhyboxError:
            raise
        except Exception as error:
            raise WhyboxError(
                f"The encoder failed on {len(photos)} photographs. {type(error).__name__}: {str(error)[:600]}"
            ) from error
        # A pretrained network was given squares.
        sizes = [(SIDE, SIDE) if self.pretrained else photos.raw(at).shape[:2] for at in range(len(photos))]
        features = list(map(_on_grid, _features_in(output, len(photos)), sizes))
        # Half precision doubles what the cache holds, but a user's features may lie outside its range.
        return [each.astype(np.float16) for each in features] if self.pretrained else features

    def _function(self, photos: Photos) -> Any:
        if self.pretrained is None:
            assert self.encoder is not None
            return self.encoder(photos.for_model())
        network = self.pretrained.model()
        network = getattr(network, "vision_model", network)  # of an image-text model
        # Only DINOv2 takes other sizes than its own without being asked to.
        side = SIDE if "dino" in network.config.model_type else getattr(network.config, "image_size", SIDE)
        pixels = torch.from_numpy(np.stack([photos.picture(at, (side, side)) for at in range(len(photos))]))
        mean, deviation = self._standard
        pixels = ((pixels - mean) / deviation).permute(0, 3, 1, 2).to(network.device)
        on_cpu = network.device.type == "cpu"
        with torch.autocast("cpu", torch.bfloat16, self.half and on_cpu and _has_bfloat16()):
            return torch.cat([_run(network, each) for each in pixels.split(ON_CPU if on_cpu else AT_ONCE)])

    @cached_property
    def _standard(self) -> tuple[Tensor, Tensor]:
        assert self.pretrained is not None
        settings = IMAGENET | self.pretrained.image_settings()
        return torch.tensor(settings["image_mean"]), torch.tensor(settings["image_std"])


def _run(network: Any, pixels: Tensor) -> Tensor:
    more = {}
    if network.config.model_type == "vit_mae":  # it keeps a share of the patches, in the order of its noise
        network.config.mask_ratio, count = 0.0, network.embeddings.patch_embeddings.num_patches
        more["noise"] = torch.arange(count, device=network.device).expand(len(pixels), -1)
    return _features_in(network(pixels, **more), len(pixels))


def _has_bfloat16() -> bool:
    """In hardware. Elsewhere it is emulated, which is slower than full precision."""
    can_say = hasattr(torch.cpu, "get_capabilities")  # old torch cannot
    return can_say and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@lru_cache(MOST_HELD)
def _shared(source: Pretrained, stamp: int, half: bool) -> Cache[np.ndarray]:
    return Cache(CACHE_BYTES)


def _test_card(photos: Photos) -> Photos:
    """Blocks of colour, in the form and the size of the fit's photographs."""
    channels, *size = photos.format.shape
    blocks = (np.arange(64 * channels).reshape(8, 8, channels) ** 2 % 251 / 250).astype(np.float32)
    card = photos.format.unscaled(resized(blocks, (size[0], size[1])))
    return Photos.of([card], photos.format)


def _features_in(output: Any, count: int) -> Any:
    """The features among what an encoder returned. Attention or other things may come after them."""
    if isinstance(output, Mapping) and output:
        names = ("last_hidden_state", "x_norm_patchtokens", "features", "patches", next(iter(output)))
        output = next(output[name] for name in names if name in output)
    elif isinstance(output, tuple | list) and output:
        is_pair = isinstance(output, tuple) or len({np.ndim(each) for each in output[:2]}) > 1
        output = output[0] if is_pair or len(output) != count else output
    if not hasattr(output, "__len__") or len(output) != count:
        shape = getattr(output, "shape", type(output).__name__)
        raise WhyboxError(
            f"Expected the encoder to return patch features for {count} photographs, got {shape}."
        )
    return output


def _on_grid(given: Any, size: tuple[int, ...]) -> np.ndarray:
    """The features of one photograph of this height and width, as GRID² × features."""
    features = (
        (given if isinstance(given, Tensor) else torch.tensor(np.asarray(given))).detach().float().cpu()
    )
    if features.ndim == 2 and len(features) >= 4:
        rows, columns = _grid_of(len(features), size)
        features = features[-rows * columns :].reshape(rows, columns, -1)
    elif features.ndim == 3 and features.numel():
        first, last = (_misfit(features.shape[at] / features.shape[at + 1], size) for at in (0, 1))
        features = features.permute(1, 2, 0) if last < min(first, 0.2) else features
    if features.ndim != 3 or not features.numel():
        raise WhyboxError(
            "Expected the encoder to return N × patches × features, or N × height × width × features, got "
            f"N × {' × '.join(map(str, features.shape))}. Parts need features for each place in a photograph."
        )
    if not features.isfinite().all():
        raise WhyboxError("Expected finite features from the encoder, got NaN or infinity.")
    if features.shape[:2] != (GRID, GRID):
        planes = features.permute(2, 0, 1)[None]
        features = functional.interpolate(planes, GRID, mode="bilinear", antialias=True)[0].permute(1, 2, 0)
    return features.reshape(GRID**2, -1).numpy().copy()


def _grid_of(tokens: int, size: tuple[int, ...]) -> tuple[int, int]:
    """The rows and columns of these tokens: a square, or the photograph cut into usual patches."""
    side = math.isqrt(tokens)
    grids = {(side, side)} | {(size[0] // each, size[1] // each) for each in PATCH_SIDES}
    fitting = [grid for grid in grids if math.prod(grid) > 1 and tokens - math.prod(grid) in LEADING]
    if len(fitting) != 1:
        raise WhyboxError(
            f"How do the encoder's {tokens} patches lie on a photograph of {size[0]} × {size[1]}? "
            "Have it return N × height × width × features."
        )
    return fitting[0]


def _misfit(shape: float, size: tuple[int, ...]) -> float:
    """How far a grid's height over its width is from a square's, or from the photograph's."""
    return min(abs(math.log(shape / aspect)) for aspect in (1, size[0] / size[1]))
