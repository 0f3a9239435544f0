"""Propose a table's rules, and the phrases of each column of prose that the model reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from whybox.blackbox import BlackBox
from whybox.core.candidates import Candidates, Discovered, DiscoveryContext
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.core.fields import Whole
from whybox.core.joined import Home, Joined
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.mining.proposing import propose_rules
from whybox.domains.table.prose import prose_columns
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.phrases.phrases import Phrases
from whybox.domains.text.phrases.proposing import propose_phrases
from whybox.domains.text.privacy import COMMON
from whybox.errors import WhyboxError, warn
from whybox.tags import stored

PROBED = 100  # rows that are given another's text, to see whether the model reads it
TRIED, HOLDERS = 80, 16  # groups of phrases from one column, and the rows from which each is removed
MOST_PHRASES = 12  # that go on from there; each costs as many queries as a rule


@stored("rules-and-phrases")
@dataclass(frozen=True, eq=False)
class RulesAndPhrases(Joined, Discovered[Rows]):
    """The first member is the rules, and each of the others a column's phrases."""

    descriptions: list[str]
    graded = True

    @property
    def constraints(self) -> FittedConstraints:
        return self.homes[0].concepts.constraints

    @property
    def stated(self) -> list[Concept]:
        stated = dict(zip(self.homes[0].places, self.homes[0].concepts.stated, strict=True))
        for home in self.homes[1:]:
            stated.update(
                zip(home.places, _as_words(home.concepts, cast(TextColumn, home.site)), strict=True)
            )
        return [stated[k] for k in range(len(stated))]

    def outcome(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self.read(edited)

    def keep(self, order: list[int]) -> Self:
        return replace(super().keep(order), descriptions=[self.descriptions[k] for k in order])


def _as_words(phrases: Phrases, site: TextColumn) -> Iterator[Concept]:
    for k, (members, about) in enumerate(zip(phrases.members, phrases.descriptions, strict=True)):
        reason, unless = f"{site.column} says {about}", phrases.longer(k) or None
        yield Concept(words=members, unless=unless, change=[str(site.column)], reason=reason)


@dataclass(frozen=True, eq=False, kw_only=True)
class _InRows(Texts):
    """The texts of a column, which reach the model with the rest of their rows."""

    rows: Rows
    site: TextColumn

    @classmethod
    def of(cls, rows: Rows, site: TextColumn) -> Self:
        return cls(site.view(rows).strings, rows=rows, site=site)

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), rows=self.rows.take(rows))

    def put_to(self, box: BlackBox) -> np.ndarray:
        return self.site.put(self.rows, self).put_to(box)


def propose_for_table(context: DiscoveryContext[Rows]) -> Candidates:
    sites = [site for site in map(TextColumn, prose_columns(context.inputs.frame)) if _is_read(context, site)]
    if not sites or not _can_embed(context, sites):
        return propose_rules(context)
    phrases = []
    for at, site in enumerate(sites):
        share = (context.limit - context.box.queries) / (len(sites) - at + 1)
        texts: dict[str, Any]
        texts = {name: _InRows.of(getattr(context, name), site) for name in ("inputs", "reserved")}
        own: DiscoveryContext = replace(context, limit=context.box.queries + share, **texts)
        # These are written down as lists of words, so they hold no rare one and are read as such lists are.
        found = _strongest(own, cast(Phrases, propose_phrases(own, COMMON).concepts))
        phrases.append(replace(found, unless=[found.longer(k) for k in range(len(found.sizes))], others=[]))
    rules = propose_rules(context, [str(site.column) for site in sites]).concepts
    homes, described = [Home(rules, list(range(len(rules.sizes))), Whole())], list(rules.descriptions)
    for site, each in zip(sites, phrases, strict=True):
        homes.append(Home(each, [len(described) + k for k in range(len(each.sizes))], site))
        described += [f"{site.column} says {about}" for about in each.descriptions]
    return Candidates(RulesAndPhrases(homes, described))


def _strongest(context: DiscoveryContext[Texts], phrases: Phrases) -> Phrases:
    """The groups whose removal moves the answers most, over all rows."""
    phrases = phrases.keep(list(range(min(len(phrases.sizes), TRIED))))
    codes, link = phrases.read(context.inputs), context.output.link
    count, moves = context.afford(HOLDERS * TRIED, 0.5) // TRIED, np.zeros(len(phrases.sizes))
    for k, has in enumerate(codes.T):
        if len(rows := np.flatnonzero(has)[:count]):
            without = np.where(np.arange(len(moves)) == k, 0, codes[rows])
            after = phrases.edit(context.inputs.take(rows), codes[rows], without).put_to(context.box)
            moves[k] = has.mean() * np.mean((link(after) - link(context.scores[rows])) ** 2)
    most = max(MOST_PHRASES, context.settings.concepts or 0)
    return phrases.keep(np.argsort(-moves, kind="stable")[:most].tolist())


def _is_read(context: DiscoveryContext[Rows], site: TextColumn) -> bool:
    rows = np.arange(min(context.afford(PROBED, 0.05), len(context.inputs)))
    if len(rows) < 2:
        return False
    texts = _InRows.of(context.inputs.take(rows), site)
    return not np.allclose(
        texts.edited(texts.strings[::-1]).put_to(context.box), context.scores[rows], atol=1e-6
    )


def _can_embed(context: DiscoveryContext[Rows], sites: list[TextColumn]) -> bool:
    """A table's rules need no pretrained model, so the lack of the default one does not stop them."""
    try:
        TextEncoder.of(context.encoder, context.device)
    except WhyboxError as error:
        if context.encoder is not None:
            raise
        warn(f"The model reads the text of {sites[0].column!r}, in which no concept was sought. {error}")
        return False
    return True
