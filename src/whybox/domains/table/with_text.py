"""Propose a table's families, and the phrases of each field of text that the model reads."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.candidates import Candidates, Discovered, DiscoveryContext, Removable
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.core.features import MOST_CATEGORIES
from whybox.core.fields import Whole
from whybox.core.joined import FieldConcepts, Joined
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.families.proposing import propose_families
from whybox.domains.table.prose import holds_words, prose_columns, typical_length
from whybox.domains.table.rules.conditions import MOST_SEARCHED
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.phrases.phrases import Phrases
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.domains.text.privacy import COMMON
from whybox.errors import WhyboxError, warn
from whybox.maths.magnitudes import TRIALS
from whybox.tags import stored


@dataclass(frozen=True, eq=False)
class _Fields(Joined, Discovered[Rows]):
    """Discovered concepts, of which those that are phrases say in which column they live."""

    @cached_property
    def stated(self) -> list[Concept]:
        stated = {}
        for member in self.members:
            for place, each in zip(member.places, member.concepts.stated, strict=True):
                column = str(getattr(member.field, "column", ""))
                said = {"change": [column], "reason": f"{column} says {each.reason}"}
                stated[place] = replace(each, **said) if each.words else each
        return [stated[k] for k in sorted(stated)]

    @cached_property
    def descriptions(self) -> list[str]:  # type: ignore[override]
        return [each.title or str(each.rule or each.reason) for each in self.stated]

    def quoted(self, inputs: Inputs, current: np.ndarray) -> list[dict[int, str]]:
        found, fields = super().quoted(inputs, current), [(each.change or [""])[0] for each in self.stated]
        several = sum(isinstance(each.field, TextColumn) for each in self.members) > 1
        return [{k: words + f" in {fields[k]}" * several for k, words in own.items()} for own in found]

    def read_back(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self.read(edited)


@stored("rules-and-phrases")
@dataclass(frozen=True, eq=False)
class RulesAndPhrases(_Fields):
    """The first member is of the table's other columns."""

    graded = True

    @property
    def constraints(self) -> FittedConstraints:
        return self.members[0].concepts.constraints

    @property
    def reads(self) -> dict[int, list[str]]:
        first = self.members[0]
        return {first.places[k]: names for k, names in first.concepts.reads.items()}


@stored("field-phrases")
@dataclass(frozen=True, eq=False)
class FieldPhrases(_Fields, Removable[Rows]):
    """Of a table in which the model reads only texts, such as a pair. It is explained as one text is."""

    @cached_property
    def stamps(self) -> list[str]:
        found = {k: stamp for e in self.members for k, stamp in zip(e.places, e.concepts.stamps, strict=True)}
        return [found[k] for k in sorted(found)]

    def area(self, inputs: Inputs, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        return super().area(inputs, current, marked) / len(self.members)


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
    frame = context.inputs.frame
    fields: list[Any] = [e for e in map(TextColumn, _text_fields(frame)) if _is_read(context, e)]
    if not fields or not _can_embed(context, fields):
        return propose_families(context)
    names = [str(field.column) for field in fields]
    shares = 1 / np.arange(len(fields) + 1, 1, -1)  # so that the fields and the trials get as much each
    proposed = [_column_phrases(context, *each) for each in zip(fields, shares, strict=True)]
    found: list[Any] = [_as_lists(cast(Phrases, each.concepts)) for each in proposed]
    others = set(map(str, context.box.columns or frame.columns)).difference(names)
    if not others or not len((families := propose_families(context, names).concepts).sizes):
        return Candidates(FieldPhrases(_members(found, fields)), budget=sum(e.budget for e in proposed))
    # Beside families each is added to every row, and so only the likeliest are kept.
    most = max(MOST_SEARCHED, context.settings.concepts or 0)
    found = [families, *(each.keep(list(range(len(each.sizes)))[:most]) for each in found)]
    return Candidates(RulesAndPhrases(_members(found, [Whole(), *fields])))


def _text_fields(frame: pd.DataFrame) -> list[Hashable]:
    """Prose, and short texts that are seldom repeated. Among texts alone, a word may be a field too."""
    counts = {name: each.nunique() for name, each in frame.items() if holds_words(each)}
    many, alone = [n for n in counts if counts[n] > MOST_CATEGORIES], len(counts) == frame.shape[1]
    varied = [n for n in many if 2 * counts[n] > frame[n].count() and (alone or typical_length(frame[n]) > 1)]
    found = {*prose_columns(frame), *varied}
    return [name for name in many if name in found or (alone and found)]


def _members(found: list[Any], fields: list[Any]) -> list[FieldConcepts]:
    spans = pairwise(np.cumsum([0, *(len(each.sizes) for each in found)]).tolist())
    return [*map(FieldConcepts, found, ([*range(*each)] for each in spans), fields)]


def _column_phrases(context: DiscoveryContext[Rows], field: TextColumn, share: float) -> Candidates:
    """They are written down as lists of words, so they hold no rare one."""
    texts: dict[str, Any] = {n: _InRows.of(getattr(context, n), field) for n in ("inputs", "reserved")}
    limit = context.box.queries + share * (context.limit - context.box.queries)
    return propose_phrases(cast(Any, replace(context, limit=limit, **texts)), COMMON)


def _as_lists(found: Phrases) -> Phrases:
    """Each read alone, as it will be from its file."""
    return replace(found, unless=[*map(found.longer, range(len(found.sizes)))], others=[])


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
