"""Propose groups of terms that are alike in meaning, and that move the model alike."""

import numpy as np

from whybox.core.candidates import Candidates, DiscoveryContext
from whybox.domains.text import TextEncoder, Texts
from whybox.domains.text.phrases.grouping import groups_of
from whybox.domains.text.phrases.matching import worded
from whybox.domains.text.phrases.phrases import Phrases
from whybox.domains.text.phrases.terms import Term, terms_of
from whybox.domains.text.phrases.wording import QUOTED, listed, with_wording
from whybox.domains.text.privacy import COMMON

MOST_CHARACTERS = 2_000_000  # of the texts that are searched for terms
MOST_TERMS = 1500
HOSTS = 4  # texts to which each term is added
MOST_GROUPS = 300
QUERIES = 80  # for each group's trial


def propose_phrases(context: DiscoveryContext[Texts], fewest: int = 0) -> Candidates:
    """`fewest` is the number of texts that must hold each member, if that is more than recurring."""
    rows = np.array(list({text: row for row, text in enumerate(context.inputs.strings)}.values()))
    rows = rows[np.cumsum([len(context.inputs.strings[row]) for row in rows]) <= MOST_CHARACTERS]
    texts, scores = context.inputs.take(rows), context.scores[rows]
    found = [each for each in terms_of(texts.strings) if len(each.places) >= fewest]
    terms = [each for each in found if not each.is_filler]
    leanings = np.array([_leaning(context, scores, each) for each in terms])
    chosen = np.sort(np.argsort(-leanings, kind="stable")[:MOST_TERMS])
    terms, leanings = [terms[at] for at in chosen], leanings[chosen]
    groups: list[list[Term]] = []
    if terms:
        meanings = TextEncoder.of(context.encoder, context.device).embed([each.wording for each in terms])
        effects = _effects(context, texts, scores, terms)
        members = groups_of(meanings, effects, np.array([bool(each.frame) for each in terms]))
        members = [each for each in members if len(terms[each[0]].places) >= COMMON]
        # The first measure finds what the model uses, and the second what only goes with its answers.
        moved = [sum((effects[at] ** 2).sum() * len(terms[at].places) for at in each) for each in members]
        leaning = [leanings[each].max() for each in members]
        ranks = np.minimum(_ranks(moved), 2 * _ranks(leaning))
        groups = [[terms[at] for at in members[k]] for k in np.argsort(ranks, kind="stable")[:MOST_GROUPS]]
    return Candidates(_concepts(groups, found), budget=QUERIES * len(groups))


def _leaning(context: DiscoveryContext[Texts], scores: np.ndarray, term: Term) -> float:
    """How far the answers to a term's texts are from the mean answer, as a sum of squares between groups."""
    gap = scores[list(term.places)].mean(axis=0) - context.scores.mean(axis=0)
    return float(len(term.places) * (gap**2).sum())


def _effects(
    context: DiscoveryContext[Texts], texts: Texts, scores: np.ndarray, terms: list[Term]
) -> np.ndarray:
    """The mean change of the linked scores when each term is added to a few short, undecided texts.

    All terms get the same texts, so their effects differ by the terms alone.
    """
    linked = context.output.link(scores)
    lengths = np.array(list(map(len, texts.strings)))
    short = np.flatnonzero(lengths <= np.median(lengths))
    undecided = short[np.argsort(((linked[short] - linked.mean(axis=0)) ** 2).sum(axis=1), kind="stable")]
    hosts = undecided[: context.afford(HOSTS * len(terms), 0.3) // len(terms)]
    effects = np.zeros((len(terms), linked.shape[1]))
    for row in hosts:
        edited = [with_wording(texts.strings[row], each.wording, each.frame, each.usage) for each in terms]
        after = texts.take(np.full(len(terms), row)).edited(edited).put_to(context.box)
        effects += np.nan_to_num(context.output.link(after) - linked[row]) / len(hosts)
    return effects - np.median(effects, axis=0)  # any addition dilutes what the text says


def _ranks(values: list[float]) -> np.ndarray:
    return np.argsort(np.argsort(-np.array(values), kind="stable"))


def _concepts(groups: list[list[Term]], found: list[Term]) -> Phrases:
    """Each group lists its commonest term first. Only common terms are quoted or added to a text."""
    members = [[each for term in group for each in _written(term)] for group in groups]
    wordings = [[term.wording for term in group[:QUOTED] if len(term.places) >= COMMON] for group in groups]
    owned = {each for own in members for each in own}
    phrases = (each for term in found for each in _written(term) if worded(each).tokens[1:])
    return Phrases(
        descriptions=[
            listed(own, len(group) - len(own)) for own, group in zip(wordings, groups, strict=True)
        ],
        members=members,
        wordings=wordings,
        frames=[list(group[0].frame) * all(term.frame for term in group[:QUOTED]) for group in groups],
        others=[each for each in phrases if each not in owned],
        templates=[_written(term) for term in found if len(term.phrases) > 1],
        usages={term.wording: term.usage for group in groups for term in group[:QUOTED]},
    )


def _written(term: Term) -> list[str]:
    return [" ".join(each) for each in term.phrases] if term.phrases[1:] else [term.wording]
