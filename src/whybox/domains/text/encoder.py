"""Sentence embeddings, from a pretrained transformer or a user's function."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from whybox.core.probing import TEXTS, Probe
from whybox.domains.text.caching import cached
from whybox.errors import WhyboxError
from whybox.lazy import is_tensor
from whybox.pretrained import Pretrained, most_tokens
from whybox.tags import GIVEN, stored

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
MOST_TOKENS = 128  # of one string; the rest is not read
AT_ONCE = 2048  # strings that are encoded together, and tokens in one pass of a transformer
MOST_REMEMBERED = 2**25  # numbers: 128 MB


@stored("text-encoder")
@dataclass(frozen=True, eq=False)
class TextEncoder:
    pretrained: Pretrained | None
    encoder: Any = field(default=None, metadata=GIVEN)  # a function from a list of strings to a matrix
    probe: Probe = field(default_factory=Probe)

    @classmethod
    def of(cls, encoder: Any = None, device: str = "auto") -> Self:
        """From a function, or a model's name or folder. The default is MiniLM."""
        return cls(None, encoder) if callable(encoder) else cls(Pretrained.find(encoder or DEFAULT, device))

    def embed(self, strings: Sequence[str]) -> np.ndarray:
        """Strings × features, each of length 1 or 0. A string is encoded only once."""
        if len(self._known) * len(next(iter(self._known.values()), ())) > MOST_REMEMBERED:
            self._known.clear()
        return np.array(cached(self._known, list(strings) or ["a"], self._checked, AT_ONCE))[: len(strings)]

    @cached_property
    def _known(self) -> dict[str, np.ndarray]:
        return {}

    def _checked(self, strings: list[str]) -> np.ndarray:
        vectors = self._vectors(strings)
        self.probe.check(lambda: self._vectors(TEXTS))
        return vectors

    def _vectors(self, strings: list[str]) -> np.ndarray:
        vectors = self._called(strings) if self.pretrained is None else _mean_pooled(self.pretrained, strings)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

    def _called(self, strings: list[str]) -> np.ndarray:
        if not callable(self.encoder):
            raise WhyboxError("This run reads its texts through a function. Pass wb.load(..., encoder=).")
        found: Any = self.encoder(list(strings))
        found = found.toarray() if issparse(found) else found
        found = np.asarray(found.detach().cpu() if is_tensor(found) else found)
        if found.ndim != 2 or len(found) != len(strings) or found.dtype.kind not in "biuf":
            raise WhyboxError(
                f"Expected the encoder to return {len(strings)} rows of numbers, got shape {found.shape}."
            )
        if not np.isfinite(found).all():
            raise WhyboxError("Expected the encoder to return finite numbers, got NaN or infinity.")
        return found.astype(np.float32)


def _mean_pooled(pretrained: Pretrained, strings: list[str]) -> np.ndarray:
    """Strings of one length go together, so that no time is spent on padding."""
    import torch

    network, tokenizer, by_length = pretrained.model(), pretrained.tokenizer(), defaultdict(list)
    if hasattr(network, "decoder"):  # as T5 has
        network = network.get_encoder()
    if network.main_input_name != "input_ids" or not hasattr(network.config, "hidden_size"):
        raise WhyboxError(f"Expected an encoder of texts, such as {DEFAULT}, got a {type(network).__name__}.")
    longest = min(MOST_TOKENS, most_tokens(network, tokenizer) or MOST_TOKENS)
    whole = [each.encode(errors="replace").decode() for each in strings]  # half a surrogate pair is refused
    tokens = tokenizer(whole, truncation=True, max_length=longest)["input_ids"]
    for at, each in enumerate(tokens):
        by_length[len(each)].append(at)
    vectors = np.zeros((len(strings), network.config.hidden_size), dtype=np.float32)
    for length, alike in by_length.items():
        for part in np.array_split(alike, -(-len(alike) * length // AT_ONCE)) if length else ():
            batch = torch.tensor([tokens[at] for at in part], device=network.device)
            with torch.inference_mode():
                vectors[part] = network(input_ids=batch).last_hidden_state.mean(dim=1).cpu().numpy()
    return vectors
