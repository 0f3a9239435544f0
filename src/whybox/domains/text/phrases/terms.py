"""The terms of a collection of texts: its recurring words, set phrases and stock lines."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from whybox.domains.text.english import CLITICS, CONJUNCTIONS, DETERMINERS, FILLER
from whybox.domains.text.phrases.matching import Matcher, Phrase, worded
from whybox.domains.text.phrases.runs import (
    INSEPARABLE,
    continued,
    inseparable,
    overlap,
    runs_of,
    templates_of,
)
from whybox.domains.text.phrases.wording import Usage
from whybox.domains.text.pieces import STOPS, TAG, Span, clauses
from whybox.domains.text.privacy import COMMON, RECURRING, Commonplace
from whybox.maths.magnitudes import FEWEST_NAMED

LONG = 4  # from this many words on, a phrase may be made of words that are common elsewhere
BOUND = 0.6  # the share of a part's texts in which the rest of the phrase comes with it
FRAMED = 8  # texts that a clause must open or close, unless it has a line to itself; fewer may be chance
COMPANY = 0.05  # the same for a short phrase, of its commoner part's texts
USUAL = 0.2  # and for any phrase, of its rarest word's texts: or else a small vocabulary is full of them
ARTICLES = DETERMINERS - {"this", "that", "these", "those", "all", "each", "her"}

Places = dict[Phrase, dict[int, list[Span]]]


@dataclass(frozen=True)
class Term:
    """A phrase, or several that always come together, as the lines of a signature do."""

    phrases: list[Phrase]
    places: dict[int, list[Span]]  # in each text that holds it
    wording: str  # as it is most often written
    frame: tuple[str, ...]  # what stands before and after it, if it opens or closes its texts
    usage: Usage

    @property
    def is_filler(self) -> bool:
        return not self.frame and FILLER.issuperset(chain.from_iterable(self.phrases))


def terms_of(texts: Sequence[str]) -> list[Term]:
    """The terms of texts that all differ, from the commonest down. None names a few people."""
    holders = runs_of(texts)
    counts = {run: len(rows) for run, rows in holders.items()}
    whole = Counter(chain.from_iterable(set(_whole_phrases(text)) for text in texts))
    lines = {run for run, n in counts.items() if whole[run] >= max(COMMON, BOUND * n)}
    templates, known = templates_of(texts, holders), Commonplace(texts)
    # "auto top" is no phrase if "up" always follows it.
    cut, parts = {each for each in continued(holders) if each[1:]}, set(chain.from_iterable(templates))
    phrases = [
        run
        for run in counts
        if (run in lines or (run not in cut and _bound(run, counts)))
        and run[0] not in CLITICS
        and (len(run) == 1 or {run[0], run[-1]}.isdisjoint(CONJUNCTIONS))
        and not (run[1:] and any(holders[run] <= holders[each] and overlap(run, each) for each in parts))
    ]
    # Longer phrases take texts from shorter ones, and a phrase that is left too rare gives its words back.
    places = places_of(texts, Matcher(phrases, templates))
    phrases = [each for each in phrases if len(each) == 1 or len(places.get(each, ())) >= COMMON]
    places = places_of(texts, Matcher(phrases, templates))
    places = {phrase: held for phrase, held in places.items() if len(held) >= RECURRING}
    filled = {each[0]: each for each in templates}
    found = [
        term_of(texts, [part for e in group for part in filled.get(e, [e])], [places[e] for e in group])
        for group in inseparable({phrase: set(held) for phrase, held in places.items()}, len(texts))
    ]
    return [e for e in found if len(e.places) >= FEWEST_NAMED or not any(known.identifiers(e.wording))]


def _bound(phrase: Phrase, counts: dict[Phrase, int]) -> bool:
    """Test whether, wherever the phrase is cut, it accounts for enough of its parts' texts."""
    count, (share, part) = counts[phrase], (BOUND, min) if len(phrase) >= LONG else (COMPANY, max)
    parts = (part(counts[phrase[:at]], counts[phrase[at:]]) for at in range(1, len(phrase)))
    if len(phrase) > 1 and phrase[-1] in ARTICLES:  # its removal would strand a noun
        return False
    return count >= USUAL * min(counts[(word,)] for word in phrase) and all(count >= share * n for n in parts)


def _whole_phrases(text: str) -> Iterable[Phrase]:
    """The clauses, and the runs of words between punctuation."""
    _, tokens, stops = worded(text)
    ends = sorted(set(stops))
    yield from (tokens[first:stop] for first, stop in zip([0, *ends], ends, strict=False))
    yield from (worded(text[start:end]).tokens for start, end in clauses(text))


def places_of(texts: Sequence[str], match: Matcher) -> Places:
    places: Places = defaultdict(dict)
    for row, text in enumerate(texts):
        for each in match(text):
            places[each.phrase].setdefault(row, []).append(each.span)
    return places


def term_of(texts: Sequence[str], phrases: list[Phrase], places: list[dict[int, list[Span]]]) -> Term:
    rows = sorted(set(chain.from_iterable(places)))
    held = {row: sorted(span for each in places for span in each.get(row, ())) for row in rows}
    last = -1 if len(phrases) > 1 else 0
    stretches = [(texts[row], spans[0][0], spans[last][1]) for row, spans in held.items()]
    wording, count = _commonest(text[start:end] for text, start, end in stretches)
    if len(phrases) > 1 and count < max(COMMON, len(rows) / 2):  # what is between differs, and may be private
        match = Matcher(phrases)
        parts = ([texts[row][slice(*e.span)] for e in match(texts[row])] for row in rows)
        wording = _commonest(" … ".join(dict.fromkeys(each)) for each in parts)[0]
    spelt = [(text, (start, end)) for text, start, end in stretches if text[start:end] == wording]
    usage = Usage.of(spelt or [(text, (start, end)) for text, start, end in stretches])
    return Term(phrases, held, TAG.sub(" ", wording), _frame(stretches), usage)


def _frame(stretches: list[tuple[str, int, int]]) -> tuple[str, ...]:
    """The usual signs before and after a line, with "{}" for the rest of the text; none for other terms."""
    closing, opening = [], []
    for text, start, end in stretches:
        spans, _, stops = worded(text)
        first, stop = (bisect_left(spans, (each, 0)) for each in (start, end))
        if first == stop:  # a sign that is no word
            continue
        if first and stop == len(spans):
            gap = text[spans[first - 1][1] : start].lstrip(STOPS)
            closing.append((stops[first - 1] == first, "{}" + gap, text[end:]))
        elif not first and stop < len(spans):
            opening.append((stops[stop - 1] == stop, text[:start], text[end : spans[stop][0]] + "{}"))
    for found in (closing, opening):
        apart = sum(each[0] for each in found)
        least = COMMON if all("\n" in before + after for _, before, after in found) else FRAMED
        if len(found) >= INSEPARABLE * len(stretches) and apart >= max(least, BOUND * len(found)):
            _, *around = zip(*found, strict=True)
            sides = (_commonest(TAG.sub("", each) for each in side)[0] for side in around)
            return next(sides), next(sides)
    return ()


def _commonest(strings: Iterable[str]) -> tuple[str, int]:
    return Counter(strings).most_common(1)[0]
