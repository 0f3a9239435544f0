"""Propose a table's rules, and the phrases of each column of prose that the model reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from whybox.blackbox import BlackBox
from whybox.core.candidates import Candidates, Discovered, DiscoveryContext
from whybox.core.declared import Concept
from whybox.core.fields import Site, TextColumn, Whole
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.mining.proposing import MinedRules, propose_rules
from whybox.domains.table.prose import prose_columns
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
class RulesAndPhrases(Discovered[Rows]):
    descriptions: list[str]
    rules: MinedRules
    phrases: list[Phrases]
    columns: list[TextColumn]  # one for each set of phrases
    owners: np.ndarray  # for each concept: 0 for a rule, else 1 + the number of its column
    graded = True

    @property
    def constraints(self) -> FittedConstraints:
        return self.rules.constraints

    @property
    def literal(self) -> np.ndarray:
        return np.ones(len(self.owners), dtype=bool)

    @property
    def stated(self) -> list[Concept]:
        each = [iter(self.rules.stated), *map(_as_words, self.phrases, self.columns)]
        return [next(each[owner]) for owner in self.owners]

    def read(self, inputs: Rows) -> np.ndarray:
        codes = np.zeros((len(inputs), len(self.owners)), dtype=np.int8)
        for concepts, site, own in self._parts():
            codes[:, own] = concepts.read(site.view(inputs))
        return codes

    def outcome(self, edited: Rows, wanted: np.ndarray) -> np.ndarray:
        return self.read(edited)

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        for concepts, site, own in self._parts():
            if (current != wanted)[:, own].any():
                inputs = site.put(inputs, concepts.edit(site.view(inputs), current[:, own], wanted[:, own]))
        return inputs

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> Any:
        concepts, site, own = next(part for part in self._parts() if concept in part[2])
        return site.places(concepts.locate(site.view(inputs), codes[:, own], own.index(concept)))

    def keep(self, order: list[int]) -> Self:
        def own(owner: int) -> list[int]:
            return [int(np.sum(self.owners[:k] == owner)) for k in order if self.owners[k] == owner]

        return replace(
            self,
            descriptions=[self.descriptions[k] for k in order],
            rules=self.rules.keep(own(0)),
            phrases=[each.keep(own(1 + at)) for at, each in enumerate(self.phrases)],
            owners=self.owners[order],
        )

    def _parts(self) -> Iterator[tuple[Discovered, Site, list[int]]]:
        parts: list[tuple[Discovered, Site]] = [
            (self.rules, Whole()),
            *zip(self.phrases, self.columns, strict=True),
        ]
        for owner, (concepts, site) in enumerate(parts):
            if own := np.flatnonzero(self.owners == owner).tolist():
                yield concepts, site, own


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
    assert isinstance(rules, MinedRules)
    described = [
        f"{s.column} says {about}" for s, p in zip(sites, phrases, strict=True) for about in p.descriptions
    ]
    owners = np.repeat(np.arange(1 + len(sites)), [len(rules.sizes), *(len(e.sizes) for e in phrases)])
    return Candidates(RulesAndPhrases(rules.descriptions + described, rules, phrases, sites, owners))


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
