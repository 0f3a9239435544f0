"""Pretrained models from a hub or a folder. Only safetensors are read, and none of a model's code is run."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import torch

from whybox.errors import WhyboxError
from whybox.tags import GIVEN, stored
from whybox.training import device_from

MOST_HELD = 3  # models in memory


@stored("pretrained")
@dataclass(frozen=True)
class Pretrained:
    """A run keeps the name and the revision, and never the weights."""

    name: str  # on the hub, or a folder
    revision: str | None = None
    encoder: Any = field(default=None, metadata=GIVEN, compare=False)  # where `wb.load` says that it is now
    device: str | None = field(default=None, metadata=GIVEN, compare=False)

    @classmethod
    def find(cls, name: str | os.PathLike[str], device: str = "auto") -> Self:
        """Look the model up, and pin its revision."""
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), device=device)
        with _library(str(name)) as transformers:
            config = transformers.utils.cached_file(str(name), "config.json")
        return cls(str(name), Path(config).parent.name, device=device)

    def model(self, device: str | None = None) -> Any:
        """The network, in evaluation mode. By default it is on a GPU if there is one."""
        return _model(*self._source, device_from(device or self.device or "auto", large=True))

    def tokenizer(self) -> Any:
        return _tokenizer(*self._source)

    def settings(self, file: str) -> dict[str, Any]:
        """One of the model's JSON files, such as preprocessor_config.json."""
        name, revision = self._source
        with _library(name) as transformers:
            path = transformers.utils.cached_file(name, file, revision=revision)
            return json.loads(Path(path).read_bytes())

    @property
    def _source(self) -> tuple[str, str | None]:
        moved = isinstance(self.encoder, str | os.PathLike) and str(self.encoder) != self.name
        return (str(self.encoder), None) if moved else (self.name, self.revision)


@lru_cache(MOST_HELD)
def _model(name: str, revision: str | None, device: str) -> Any:
    with _library(name) as transformers:
        network = transformers.AutoModel.from_pretrained(
            name, revision=revision, use_safetensors=True, trust_remote_code=False
        )
    return network.to(device, torch.float32).eval().requires_grad_(False)


@lru_cache(MOST_HELD)
def _tokenizer(name: str, revision: str | None) -> Any:
    with _library(name) as transformers:
        return transformers.AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


@contextmanager
def _library(name: str) -> Iterator[Any]:
    """Yield the transformers library, and turn its failures into advice."""
    try:
        transformers = import_module("transformers")
    except ImportError as error:
        raise WhyboxError(
            f"The pretrained model {name} needs the extra 'encoders'. Install it with "
            "pip install '.[encoders]' in whybox's folder, or pass a function as encoder=."
        ) from error
    bars = transformers.utils.logging.is_progress_bar_enabled()
    transformers.utils.logging.disable_progress_bar()  # it would draw one for each load from the disk
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise WhyboxError(
            f"Cannot load the pretrained model {name}: {str(error).strip().splitlines()[0]} Check its name, "
            "and that it has safetensors weights. With no network, run "
            f"`hf download {name} --local-dir FOLDER` elsewhere, and pass that folder as encoder= "
            "(--encoder)."
        ) from error
    finally:
        if bars:
            transformers.utils.logging.enable_progress_bar()
