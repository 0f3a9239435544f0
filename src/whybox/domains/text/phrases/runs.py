"""Runs of words that recur in a collection of texts, and those that always come together."""

from collections import defaultdict
from collections.abc import Sequence

from whybox.domains.text.phrases.matching import Matcher, Phrase, worded
from whybox.domains.text.privacy import COMMON, RECURRING
from whybox.maths.magnitudes import FEWEST_ROWS

LONGEST = 40  # words of a phrase; a longer line is a term of several phrases
INSEPARABLE = 0.9  # the share of texts in which two phrases come together, or a line stands at one end

Holders = dict[Phrase, set[int]]


def runs_of(texts: Sequence[str]) -> Holders:
    """The texts that hold each recurring run of words. Only a common run is grown further (Apriori)."""
    read = [worded(text) for text in texts]
    starts: list[Sequence[int]] = [range(len(each.tokens)) for each in read]
    holders: Holders = {}
    for length in range(1, LONGEST + 1):
        runs = [
            {at: tokens[at : at + length] for at in alive if at + length <= stops[at]}
            for (_, tokens, stops), alive in zip(read, starts, strict=True)
        ]
        found: Holders = defaultdict(set)
        for row, each in enumerate(runs):
            for run in each.values():
                found[run].add(row)
        least = RECURRING if length == 1 else COMMON
        holders |= {run: rows for run, rows in found.items() if len(rows) >= least}
        common = [{at for at, run in each.items() if len(found[run]) >= COMMON} for each in runs]
        starts = [sorted(at for at in each if at + 1 in each) for each in common]
        if not any(starts):
            break
    return holders


def continued(holders: Holders) -> set[Phrase]:
    """The runs that are nearly always part of a longer one."""
    shorter = ((each, len(rows)) for run, rows in holders.items() if run[1:] for each in (run[1:], run[:-1]))
    return {each for each, count in shorter if count >= INSEPARABLE * len(holders[each])}


def inseparable(holders: Holders, count: int) -> list[list[Phrase]]:
    """Group the phrases that share nearly all their texts. A word in nearly all `count` stays alone."""
    groups: list[list[Phrase]] = []
    touching: dict[int, list[list[Phrase]]] = defaultdict(list)  # the groups of each text
    for phrase in sorted(holders, key=lambda each: -len(holders[each])):
        rows = holders[phrase]
        if len(rows) < COMMON or (len(phrase) == 1 and len(rows) > INSEPARABLE * count):
            groups.append([phrase])
            continue
        near = ((group, holders[group[0]]) for row in sorted(rows)[:3] for group in touching[row])
        alike = ((group, own) for group, own in near if len(rows) >= INSEPARABLE * len(own))
        group = next((e for e, own in alike if len(rows & own) >= INSEPARABLE * len(rows | own)), None)
        if group is None:
            groups.append(group := [])
            for row in rows:
                touching[row].append(group)
        group.append(phrase)
    return groups


def templates_of(texts: Sequence[str], holders: Holders) -> list[list[Phrase]]:
    """The parts of each line that is filled in with numbers or names, as "Ticket 4711 was closed" is."""
    cut, found = continued(holders), []
    for parts in inseparable({run: rows for run, rows in holders.items() if run not in cut}, len(texts)):
        if len(parts) > 1:
            some = [texts[row] for row in sorted(holders[parts[0]])[:FEWEST_ROWS]]
            apart, joined = Matcher(parts), Matcher(parts, [parts])
            filled = sum(_covered(joined, text) > _covered(apart, text) for text in some)
            found += [parts] * (2 * filled > len(some))
    return found


def overlap(first: Phrase, second: Phrase) -> bool:
    """Test whether two runs agree where they meet, for some way of laying one over the other."""
    pairs = ((a[at:], b) for a, b in ((first, second), (second, first)) for at in range(len(a)))
    return any(tail[: len(other)] == other[: len(tail)] for tail, other in pairs)


def _covered(match: Matcher, text: str) -> int:
    return sum(each.stop - each.first for each in match(text))
