"""Features of whole texts."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.pieces import words
from whybox.tags import stored

GROUPS = 16  # into which words are hashed


@stored("word-counts")
@dataclass(frozen=True)
class WordCounts:
    """They need no model, and are enough to tell texts apart and to notice drift."""

    def pooled(self, inputs: Texts) -> pd.DataFrame:
        counts = np.zeros((len(inputs), GROUPS))
        for row, text in zip(counts, inputs.strings, strict=True):
            for start, end in words(text):
                row[crc32(text[start:end].casefold().encode(errors="replace")) % GROUPS] += 1
        frame = pd.DataFrame(counts, columns=[f"words of group {at}" for at in range(GROUPS)])
        return frame.assign(length=[float(len(text)) for text in inputs.strings])


@stored("sentence-features")
@dataclass(frozen=True)
class Sentences:
    """Each text's embedding, from which a classifier can read concepts."""

    encoder: TextEncoder

    def pooled(self, inputs: Texts) -> np.ndarray:
        return self.encoder.embed(inputs.strings)
