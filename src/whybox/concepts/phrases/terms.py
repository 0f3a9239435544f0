"""The terms of a collection of texts: its recurring words, set phrases and stock lines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from whybox.concepts.phrases.matching import Matcher, Phrase, span_of, worded
from whybox.modalities.text.english import CONJUNCTIONS, DETERMINERS
from whybox.modalities.text.pieces import STOPS, TAG, Span, clauses

COMMON = 5  # different texts that must hold a phrase, and anything that is quoted
RECURRING = 2  # those that must hold a single word
LONGEST = 40  # words of a phrase; a longer line is a term of several phrases
LONG = 4  # from this many words on, a phrase may be made of words that are common elsewhere
BOUND = 0.6  # the share of a part's texts in which the rest of the phrase comes with it
FRAMED = 8  # texts that a line must open or close; in fewer, any clause may do so by chance
COMPANY = 0.05  # the same for a short phrase, of its commoner part's texts
USUAL = 0.2  # and for any phrase, of its rarest word's texts
ARTICLES = DETERMINERS - {"this", "that", "these", "those", "all", "each", "her"}
INSEPARABLE = 0.9  # the share of texts in which two phrases come together, or a line stands at one end


@dataclass(frozen=True)
class Term:
    """A phrase, or several that always come together, as the lines of a signature do."""

    phrases: list[Phrase]
    places: dict[int, list[Span]]  # in each text that holds it
    wording: str  # as it is most often written
    frame: tuple[str, ...]  # what stands before and after it, if it opens or closes its texts


def terms_of(texts: Sequence[str]) -> list[Term]:
    """The terms of texts that all differ, from the commonest down."""
    counts = _counts(texts)
    whole = Counter(chain.from_iterable(set(_whole_phrases(text)) for text in texts))
    lines = {run for run, n in counts.items() if whole[run] >= max(COMMON, BOUND * n)}
    joining = _joining(texts, lines)
    # "auto top" is no phrase if "up" always follows it.
    cut = {
        e for run, n in counts.items() if run[2:] for e in (run[1:], run[:-1]) if n >= INSEPARABLE * counts[e]
    }
    phrases = [
        run
        for run in counts
        if (run in lines or (run not in cut and _bound(run, counts)))
        and {run[0], run[-1]}.isdisjoint(CONJUNCTIONS if run[1:] else joining)
    ]
    # Longer phrases take texts from shorter ones, and a phrase that is left too rare gives its words back.
    places = _places(texts, phrases)
    places = _places(texts, [e for e in phrases if len(e) == 1 or len(places.get(e, ())) >= COMMON])
    places = {phrase: held for phrase, held in places.items() if len(held) >= RECURRING}
    return [_term(texts, each, places) for each in _inseparable(places)]


def _counts(texts: Sequence[str]) -> dict[Phrase, int]:
    """How many texts hold each recurring run of words. Only a common run is grown further (Apriori)."""
    read = [worded(text) for text in texts]
    starts: list[Sequence[int]] = [range(len(each.tokens)) for each in read]
    counts: dict[Phrase, int] = {}
    for length in range(1, LONGEST + 1):
        runs = [
            {at: tokens[at : at + length] for at in alive if at + length <= stops[at]}
            for (_, tokens, stops), alive in zip(read, starts, strict=True)
        ]
        found = Counter(chain.from_iterable(dict.fromkeys(each.values()) for each in runs))
        counts |= {run: n for run, n in found.items() if n >= (RECURRING if length == 1 else COMMON)}
        common = [{at for at, run in each.items() if found[run] >= COMMON} for each in runs]
        starts = [sorted(at for at in each if at + 1 in each) for each in common]
        if not any(starts):
            break
    return counts


def _bound(phrase: Phrase, counts: dict[Phrase, int]) -> bool:
    """Test whether, wherever the phrase is cut, it accounts for enough of its parts' texts."""
    count, (share, part) = counts[phrase], (BOUND, min) if len(phrase) >= LONG else (COMPANY, max)
    parts = (part(counts[phrase[:at]], counts[phrase[at:]]) for at in range(1, len(phrase)))
    if len(phrase) > 1 and phrase[-1] in ARTICLES:  # its removal would strand a noun
        return False
    return count >= USUAL * min(counts[(word,)] for word in phrase) and all(count >= share * n for n in parts)


def _joining(texts: Sequence[str], lines: set[Phrase]) -> set[str]:
    """The conjunctions that often lead to a stock line. They go when it is removed, so they are no terms."""
    match, anywhere, leading = Matcher(lines), Counter[str](), Counter[str]()
    for text in texts:
        tokens = worded(text).tokens
        anywhere.update(tokens)
        leading.update(tokens[each.first - 1] for each in match(text) if each.first)
    return {each for each in CONJUNCTIONS if leading[each] > USUAL * anywhere[each]}


def _whole_phrases(text: str) -> Iterable[Phrase]:
    """The clauses, and the runs of words between punctuation."""
    _, tokens, stops = worded(text)
    ends = sorted(set(stops))
    yield from (tokens[first:stop] for first, stop in zip([0, *ends], ends, strict=False))
    yield from (worded(text[start:end]).tokens for start, end in clauses(text))


def _places(texts: Sequence[str], phrases: Iterable[Phrase]) -> dict[Phrase, dict[int, list[Span]]]:
    match, places = Matcher(phrases), defaultdict[Phrase, dict[int, list[Span]]](dict)
    for row, text in enumerate(texts):
        for each in match(text):
            places[each.phrase].setdefault(row, []).append(span_of(text, each))
    return places


def _inseparable(places: dict[Phrase, dict[int, list[Span]]]) -> list[list[Phrase]]:
    """Group the phrases that have nearly all their texts in common."""
    groups: list[list[Phrase]] = []
    touching: dict[int, list[list[Phrase]]] = defaultdict(list)  # the groups of each text
    for phrase in sorted(places, key=lambda each: -len(places[each])):
        rows = places[phrase].keys()
        near = (group for row in list(rows)[:3] for group in touching[row] if len(rows) >= COMMON)
        alike = (group for group in near if len(rows) >= INSEPARABLE * len(places[group[0]]))
        group = next((e for e in alike if _overlap(set(rows), set(places[e[0]])) >= INSEPARABLE), None)
        if group is None:
            groups.append(group := [])
            for row in rows:
                touching[row].append(group)
        group.append(phrase)
    return groups


def _overlap(first: set[int], second: set[int]) -> float:
    return len(first & second) / len(first | second)


def _term(texts: Sequence[str], phrases: list[Phrase], places: dict[Phrase, dict[int, list[Span]]]) -> Term:
    rows = sorted({row for phrase in phrases for row in places[phrase]})
    held = {row: sorted(span for each in phrases for span in places[each].get(row, ())) for row in rows}
    last = -1 if len(phrases) > 1 else 0
    stretches = [(texts[row], spans[0][0], spans[last][1]) for row, spans in held.items()]
    wording, count = _commonest(TAG.sub(" ", text[start:end]) for text, start, end in stretches)
    if len(phrases) > 1 and count < COMMON:  # what stands between them differs, and may be private
        written = {span: texts[row][slice(*span)] for row in rows[:1] for span in held[row]}
        wording = TAG.sub(" ", " … ".join(dict.fromkeys(written.values())))
    return Term(phrases, held, wording, _frame(stretches))


def _frame(stretches: list[tuple[str, int, int]]) -> tuple[str, ...]:
    """The usual signs before and after a line, with "{}" for the rest of the text; none for other terms."""
    closing, opening = [], []
    for text, start, end in stretches:
        spans, _, stops = worded(text)
        inside = [at for at, span in enumerate(spans) if start <= span[0] < end]
        first, stop = inside[0], inside[-1] + 1
        if first and stop == len(spans):
            gap = text[spans[first - 1][1] : start].lstrip(STOPS)
            closing.append((stops[first - 1] == first, "{}" + gap, text[end:]))
        elif not first and stop < len(spans):
            opening.append((stops[stop - 1] == stop, text[:start], text[end : spans[stop][0]] + "{}"))
    for found in (closing, opening):
        apart = sum(each[0] for each in found)
        if len(found) >= INSEPARABLE * len(stretches) and apart >= max(FRAMED, BOUND * len(found)):
            sides = (_commonest(TAG.sub("", each[side]) for each in found)[0] for side in (1, 2))
            return next(sides), next(sides)
    return ()


def _commonest(strings: Iterable[str]) -> tuple[str, int]:
    return Counter(strings).most_common(1)[0]
