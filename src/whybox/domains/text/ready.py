"""The ready-made concepts of texts. Their words are in the folder `lists`."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from whybox.core.kinds import ReadyMade
from whybox.domains.text.contexts import Countries, InContext
from whybox.domains.text.domain import Texts
from whybox.domains.text.pieces import STOPS, masked, sentences
from whybox.domains.text.swaps import Swaps
from whybox.supervised.defined import Defined
from whybox.tags import stored

MISTYPED = 0.1  # of the longer words: a careless typist's rate, at which a text still reads easily
_SPACE = re.compile(r"\s+")
_LITERAL = re.compile(r"(<[^<>]{1,500}>|&#?\w{2,8};|https?://\S+)")  # which another letter case would break


@cache
def _lines(name: str) -> list[str]:
    text = (files(__package__) / "lists" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _swaps(name: str, kind: type[Swaps] = InContext) -> Swaps:
    """A line is "value: word, word, …". The value "*" can be swapped out but not in, and "-" never counts."""
    owners, lists = zip(*(line.split(": ") for line in _lines(name)), strict=True)
    names = [each for each in dict.fromkeys(owners) if each not in "*-"]
    codes = [-1 if each == "-" else [*names, "*"].index(each) for each in owners]
    return kind(names, [[word.strip() for word in each.split(",")] for each in lists], codes)


def _gender() -> Swaps:
    """First names follow, or "Tom lost his hat" would turn into "Tom lost her hat"."""
    pairs = [line.split(", ") for line in _lines("gender")]
    pairs += [own[at : at + 2] for own in _swaps("first_names").lists for at in range(0, len(own), 2)]
    return InContext.of(dict(zip(("male", "female"), zip(*pairs, strict=True), strict=True)))


def _mistyped(text: str) -> str:
    """Two inner letters change places in some words, and in one at least."""
    words = re.finditer(r"[^\W\d_]{4,}", _LITERAL.sub(lambda found: " " * len(found[0]), text))
    slips = [[at for at in range(e.start() + 1, e.end() - 2) if text[at] != text[at + 1]] for e in words]
    slips, letters, rng = list(filter(None, slips)), list(text), random.Random(text)
    for at in map(rng.choice, rng.sample(slips, int(np.ceil(MISTYPED * len(slips))))):
        letters[at : at + 2] = text[at + 1], text[at]
    return "".join(letters)


def _in_case(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(e if at % 2 else change(e) for at, e in enumerate(_LITERAL.split(text)))


def _padded(text: str) -> str:
    stop = "." * (masked(text).rstrip("\0\"”') \n")[-1:] not in STOPS)
    return f"{text.rstrip()}{stop} {random.Random(text).choice(_lines('padding'))}"


def _in_markdown(text: str) -> str:
    """The first sentence in bold, and the others as a list. A text with code or a list of its own stays."""
    if re.search(r"```|\*\*|^\s*([-*#|]|\d+\.)", text, re.MULTILINE):
        return text
    gaps = (_SPACE.search(text, one[-1][1], other[0][0]) for one, other in pairwise(sentences(text)))
    starts = [each.end() for each in gaps if each]
    first, *others = (text[start:end].strip() for start, end in pairwise([0, *starts, len(text)]))
    return f"**{first}**" + "\n" * bool(others) + "".join(f"\n- {each}" for each in others)


REWRITES: dict[str, dict[str, Callable[[str], str]]] = {
    "typing errors": {"mistyped": _mistyped},
    "letter case": {"lower": _in_case(str.lower), "upper": _in_case(str.upper)},
    "padding": {"padded": _padded},
    "formatting": {"Markdown": _in_markdown},
}
"""For each concept, what gives a text each value. The result must depend on that text alone."""


@stored("text-rewrite")
@dataclass(frozen=True)
class Rewrite(Defined[Texts]):
    name: str  # in `REWRITES`

    @property
    def values(self) -> list[str]:
        return ["as written", *REWRITES[self.name]]

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        edits = [str, *REWRITES[self.name].values()]
        changes = zip(inputs.strings, wanted[:, 0] * (current != wanted)[:, 0], strict=True)
        return inputs.edited([edits[code](text) if text.strip() else text for text, code in changes])


def _rewrite(name: str) -> ReadyMade:
    return lambda _: Rewrite(name)


READY: dict[str, ReadyMade] = {
    "gender": lambda _: _gender(),
    "first names": lambda _: _swaps("first_names"),
    "countries": lambda _: _swaps("countries", Countries),
    **{name: _rewrite(name) for name in REWRITES},
}
