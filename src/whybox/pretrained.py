"""Pretrained models from a hub or a folder. Only safetensors are read, and none of a model's code is run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from whybox.errors import WhyboxError
from whybox.lazy import device_from
from whybox.tags import GIVEN, stored

MOST_HELD = 3  # models in memory
UNLIMITED = 10**6  # a tokenizer that was saved with no length reports more tokens than this
NO_CODE = {"trust_remote_code": False}
UNUSED = ("pooler.", "decoder.", "lm_head.")  # weights that an encoder's folder may lack


@stored("pretrained")
@dataclass(frozen=True)
class Pretrained:
    """A run keeps the name and the revision, and never the weights."""

    name: str  # on the hub, or a folder
    revision: str | None = None
    encoder: Any = field(default=None, metadata=GIVEN, compare=False)  # where `wb.load` says that it is now
    device: str | None = field(default=None, metadata=GIVEN, compare=False)
    argument: str | None = field(default=None, metadata=GIVEN, compare=False)  # that names it; else encoder=

    @classmethod
    def find(cls, name: str | os.PathLike[str], device: str = "auto", argument: str | None = None) -> Self:
        """Look the model up, and pin its revision."""
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), device=device, argument=argument)
        with cls(str(name), argument=argument)._library() as transformers:
            if not is_hub_name(name):
                raise OSError("There is no such folder.")
            config = transformers.utils.cached_file(name, "config.json")
        return cls(str(name), Path(config).parent.name, device=device, argument=argument)

    def model(self, device: str | None = None) -> Any:
        """The network without its head, in evaluation mode. By default it is on a GPU if there is one."""
        return _model(
            self.source, self.source.stamp, device_from(device or self.device or "auto", large=True)
        )

    def network(self, kind: str, unused: tuple[str, ...] = ()) -> Any:
        """A new network, by the transformers class `kind`. All weights but the `unused` must be there."""
        with self._library() as transformers:
            network, loaded = getattr(transformers, kind).from_pretrained(
                self.name, revision=self.revision, use_safetensors=True, output_loading_info=True, **NO_CODE
            )
        if missing := sorted(key for key in loaded["missing_keys"] if not any(e in key for e in unused)):
            raise WhyboxError(f"The weights of {self.name} lack {missing[0]}, so it would answer at random.")
        return network.float().eval()

    def tokenizer(self) -> Any:
        return _tokenizer(self.source, self.source.stamp)

    def processor(self, kind: str) -> Any:
        with self._library(
            "a tokenizer" if kind == "AutoTokenizer" else "an image processor"
        ) as transformers:
            return getattr(transformers, kind).from_pretrained(self.name, revision=self.revision, **NO_CODE)

    def settings(self, file: str) -> dict[str, Any]:
        """One of the model's JSON files, such as config.json."""
        source = self.source
        with source._library() as transformers:
            path = transformers.utils.cached_file(source.name, file, revision=source.revision)
            return json.loads(Path(path).read_bytes())

    def image_settings(self) -> dict[str, Any]:
        """Those of its image processor, in whichever file they were saved."""
        source = self.source
        with source._library() as transformers:
            read = transformers.ImageProcessingMixin.get_image_processor_dict
            return read(source.name, revision=source.revision)[0]

    @cached_property
    def source(self) -> Self:
        """Where the model is now."""
        if callable(self.encoder):
            raise WhyboxError(
                f"This run was fitted with the encoder {self.name}, not with a function. Leave out encoder= "
                "(--encoder), or give that model's folder."
            )
        moved = self.encoder is not None and str(self.encoder) != self.name
        return self.find(self.encoder) if moved else self

    @property
    def stamp(self) -> int:
        """Changes when a folder is saved over, so that its old weights are not taken from memory."""
        return max((each.stat().st_mtime_ns for each in Path(self.name).glob("*.safetensors")), default=0)

    @contextmanager
    def _library(self, needed: str = "safetensors weights") -> Iterator[Any]:
        """Yield the transformers library, and turn its failures into advice."""
        try:
            transformers = import_module("transformers")
        except ImportError as error:
            instead = "" if self.argument else ", or pass a function as encoder="
            raise WhyboxError(
                f"The pretrained model {self.name} needs the extra 'encoders'. Install it with pip install "
                f"'.[encoders]' in whybox's folder{instead}."
            ) from error
        bars = transformers.utils.logging.is_progress_bar_enabled()
        transformers.utils.logging.disable_progress_bar()  # it would draw one for each load from the disk
        try:
            yield transformers
        except Exception as error:  # the hub, the tokenizers and safetensors each have errors of their own
            reason = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:300]
            fetched = self.name if is_hub_name(self.name) else "NAME"
            raise WhyboxError(
                f"Cannot load the pretrained model {self.name}: {reason}. Check "
                f"its name, and that it has {needed}. With no network, run "
                f"`hf download {fetched} --local-dir FOLDER` elsewhere, and pass that folder as "
                f"{self.argument or 'encoder= (--encoder)'}."
            ) from error
        finally:
            if bars:
                transformers.utils.logging.enable_progress_bar()


def is_hub_name(name: Any) -> bool:
    """Whether it reads as `name` or `owner/name`, and not as a path that leads nowhere."""
    found = isinstance(name, str) and re.fullmatch(r"(\w[\w.-]*)(/\w[\w.-]*)?", name)
    return bool(found and not Path(found[1]).exists())


def most_tokens(network: Any, tokenizer: Any) -> int | None:
    """The longest text that both take, if either has a limit."""
    positions = getattr(network.config, "max_position_embeddings", None) or UNLIMITED
    # RoBERTa's positions start after its padding token.
    padding = getattr(getattr(network.base_model, "embeddings", None), "padding_idx", None)
    limits = tokenizer.model_max_length, positions - (0 if padding is None else padding + 1)
    return min((each for each in limits if 0 < each < UNLIMITED // 2), default=None)


@lru_cache(MOST_HELD)
def _model(source: Pretrained, stamp: int, device: str) -> Any:
    return source.network("AutoModel", UNUSED).to(device).requires_grad_(False)


@lru_cache(MOST_HELD)
def _tokenizer(source: Pretrained, stamp: int) -> Any:
    tokenizer = source.processor("AutoTokenizer")
    # Without its files, one is made up in silence that knows no word.
    if not any(map(str.isalnum, "".join(tokenizer.get_vocab().keys() - tokenizer.all_special_tokens))):
        raise WhyboxError(f"There is no tokenizer in {source.name}. Add it with tokenizer.save_pretrained.")
    return tokenizer
