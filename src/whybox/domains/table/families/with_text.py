"""Propose a table's rules, and the phrases of each column of prose that the model reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

from whybox.blackbox import BlackBox
from whybox.core.candidates import Candidates, Discovered, DiscoveryContext
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.core.fields import Whole
from whybox.core.joined import FieldConcepts, Joined
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.families.proposing import propose_families
from whybox.domains.table.prose import prose_columns
from whybox.domains.table.rules.conditions import MOST_SEARCHED
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.phrases.phrases import Phrases
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.domains.text.privacy import COMMON
from whybox.errors import WhyboxError, warn
from whybox.maths.magnitudes import TRIALS
from whybox.tags import stored


@stored("rules-and-phrases")
@dataclass(frozen=True, eq=False)
class RulesAndPhrases(Joined, Discovered[Rows]):
    """Joined concepts, of which the first member is the rules, and each other one a column's phrases."""

    graded = True

    @property
    def constraints(self) -> FittedConstraints:
        return self.members[0].concepts.constraints

    @property
    def stated(self) -> list[Concept]:
        stated = dict(zip(self.members[0].places, self.members[0].concepts.stated, strict=True))
        for member in self.members[1:]:
            own, column = member.concepts, str(cast(TextColumn, member.field).column)
            for k, place in enumerate(member.places):
                reason, unless = f"{column} says {own.descriptions[k]}", own.longer(k) or None
                stated[place] = Concept(words=own.members[k], unless=unless, change=[column], reason=reason)
        return [stated[k] for k in sorted(stated)]

    @property
    def reads(self) -> dict[int, list[str]]:
        first = self.members[0]
        return {first.places[k]: names for k, names in first.concepts.reads.items()}

    @cached_property
    def descriptions(self) -> list[str]:  # type: ignore[override]
        return [each.title or str(each.rule or each.reason) for each in self.stated]

    def read_back(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self.read(edited)


@dataclass(frozen=True, eq=False, kw_only=True)
class _InRows(Texts):
    """The texts of a column, which reach the model with the rest of their rows."""

    rows: Rows
    field: TextColumn

    @classmethod
    def of(cls, rows: Rows, field: TextColumn) -> Self:
        return cls(field.view(rows).strings, rows=rows, field=field)

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), rows=self.rows.take(rows))

    def put_to(self, box: BlackBox) -> np.ndarray:
        return self.field.put(self.rows, self).put_to(box)


def propose_for_table(context: DiscoveryContext[Rows]) -> Candidates:
    prose = [e for e in map(TextColumn, prose_columns(context.inputs.frame)) if _is_read(context, e)]
    if not prose or not _can_embed(context, prose):
        return propose_families(context)
    phrases = [_column_phrases(context, field, 1 / (len(prose) - at + 1)) for at, field in enumerate(prose)]
    found = [propose_families(context, [str(field.column) for field in prose]).concepts, *phrases]
    spans = pairwise(np.cumsum([0, *(len(each.sizes) for each in found)]).tolist())
    fields: list[Any] = [Whole(), *prose]
    return Candidates(RulesAndPhrases([*map(FieldConcepts, found, ([*range(*e)] for e in spans), fields)]))


def _column_phrases(context: DiscoveryContext[Rows], field: TextColumn, share: float) -> Phrases:
    """They are written down as lists of words, so they hold no rare one and are read as such lists are."""
    texts: dict[str, Any] = {n: _InRows.of(getattr(context, n), field) for n in ("inputs", "reserved")}
    limit = context.box.queries + share * (context.limit - context.box.queries)
    found = cast(Phrases, propose_phrases(cast(Any, replace(context, limit=limit, **texts)), COMMON).concepts)
    first = list(range(len(found.sizes)))[: max(MOST_SEARCHED, context.settings.concepts or 0)]
    return replace(found.keep(first), unless=[found.longer(k) for k in first], others=[])


def _is_read(context: DiscoveryContext[Rows], field: TextColumn) -> bool:
    """Whether the model's answers change when rows exchange their texts."""
    rows = np.arange(min(context.afford(TRIALS, 0.05), len(context.inputs)))
    texts = _InRows.of(context.inputs.take(rows), field)
    exchanged = texts.edited(texts.strings[::-1])
    return len(rows) > 1 and not np.allclose(exchanged.put_to(context.box), context.scores[rows], atol=1e-6)


def _can_embed(context: DiscoveryContext[Rows], fields: list[TextColumn]) -> bool:
    """A table's rules need no pretrained model, so the lack of the default one does not stop them."""
    try:
        TextEncoder.of(context.encoder, context.device)
    except WhyboxError as error:
        if context.encoder is not None:
            raise
        warn(f"The model reads the text of {fields[0].column!r}, in which no concept was sought. {error}")
        return False
    return True
