"""Texts as a kind of input."""

from typing import Any

from whybox.core.encoding import Embedded, Encoding
from whybox.core.kinds import InputKind
from whybox.domains.text import Text, TextEncoder
from whybox.domains.text.clauses import teach_clauses
from whybox.domains.text.features import Sentences, WordCounts
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.supervised.taught import Teaching


def _features(teaching: Teaching, found: Any, read: bool) -> Encoding:
    embedder = Sentences(TextEncoder.of(teaching.encoder, teaching.device)) if read else WordCounts()
    return Embedded.of(embedder, teaching.inputs)


TEXTS = InputKind(Text, {"default": propose_phrases}, _features, teach=teach_clauses)
