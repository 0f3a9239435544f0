"""An edit of a text as replacements that a reader can make, which give the edited text exactly."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

from whybox.core.domain import Piece

TOKEN = re.compile(r"\w{1,40}|\s+|.", re.DOTALL)
NEAR = 4  # tokens: two changes with no more between them are stated as one


def replacements(old: str, new: str) -> list[Piece]:
    """Each is (None, words that occur once in `old`, those that replace them).

    With "" as the first, words are added at the end, and with "" as the second they are dropped, in both
    cases with a space. Where that is no shorter, the one piece is (None, None, the whole of `new`).
    """
    if old == new:
        return []
    before, after = TOKEN.findall(old), TOKEN.findall(new)
    ends = [[0, *accumulate(map(len, tokens))] for tokens in (before, after)]
    pieces, made = list[Piece](), old
    for a, b, c, d in _runs(before, after):
        gone, come = old[ends[0][a] : ends[0][b]], new[ends[1][c] : ends[1][d]]
        if not gone and b == len(before) and come == f" {come.strip()}":
            gone, come, made = "", come.strip(), made + come
        elif not come and gone in (f" {gone.strip()}", f"{gone.strip()} ") and old.count(gone.strip()) == 1:
            gone, made = gone.strip(), made.replace(gone, "")
        else:
            for wider in range(4 * NEAR):
                left, right = min((wider + 1) // 2, a, c), min(wider // 2, len(before) - b, len(after) - d)
                gone, come = (
                    old[ends[0][a - left] : ends[0][b + right]],
                    new[ends[1][c - left] : ends[1][d + right]],
                )
                if _reads_well(gone) and _reads_well(come) and old.count(gone) == 1:
                    break
            made = made.replace(gone, come)
        pieces.append((None, gone, come))
    shorter = sum(len(f"{gone}{come}") for _, gone, come in pieces) < len(new) or not new
    return pieces if made == new and shorter else [(None, None, new)]


def _runs(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """The tokens that differ, as a range on each side. Their common ends are set aside, for speed."""
    head = _alike(before, after)
    tail = _alike(before[head:][::-1], after[head:][::-1])
    one, other = (each[head : len(each) - tail] for each in (before, after))
    runs: list[tuple[int, int, int, int]] = []
    for kind, *ends in SequenceMatcher(None, one, other).get_opcodes():
        a, b, c, d = (head + each for each in ends)
        if kind != "equal":
            a, _, c, _ = runs.pop() if runs and a - runs[-1][1] <= NEAR else (a, b, c, d)
            runs.append((a, b, c, d))
    return runs


def _alike(one: list[str], other: list[str]) -> int:
    """How many tokens both begin with."""
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def _reads_well(words: str) -> bool:
    return words == words.strip() and words[:1].isalnum()
