"""Texts as a kind of input."""

from typing import Any

from whybox.core.encoding import Embedded, Encoding
from whybox.core.kinds import InputKind
from whybox.domains.text import Text, TextEncoder
from whybox.domains.text.features import Sentences, WordCounts
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.domains.text.ready import READY
from whybox.lazy import deferred
from whybox.supervised.concepts import Supervision


def _features(task: Supervision, found: Any, read: bool) -> Encoding:
    embedder = Sentences(TextEncoder.of(task.encoder, task.device)) if read else WordCounts()
    return Embedded.of(embedder, task.inputs)


_fit_clauses = deferred("whybox.domains.text.clauses.fitting", "fit_clauses")
TEXTS = InputKind(Text, {"default": propose_phrases}, _features, learn=_fit_clauses, ready=READY)
