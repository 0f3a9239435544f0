"""Read a language model's reply as the classes' probabilities, or say why it is no answer.

A reply is a dict. `text` is what was generated, and `fault` says if it was refused or cut off. `tokens` has
each token with the log-probabilities of the likeliest in its place; `shares`, each class's probability.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from whybox.blackbox.metered import Answer

REFUSED, CUT_OFF, EMPTY, TOO_LONG, UNCLEAR = "refused", "cut off", "empty", "too long", "not an answer"
MOST = 0.5  # of the probability, which the classes must hold for their shares to be the answer
UNASSIGNED = 0.02  # the most probability, beside the classes' own, on tokens that begin several of them
NUMBER = r"-?\d+(?:\.\d+)?"
MARKS = re.compile(r"""[\s*_`#>"'“‘(\[{]*""")  # that may stand before an answer
ENDS = r"""(?=[*_`"'”’]*[ \t]*(?:[.,;:!()\]}–—]|- |because\b|$))"""  # what follows a whole one
WINS = r"(?= is (?:the )?(?:better|best|more|correct|preferred)\b)"
LABEL = r"\b(?:answer|verdict|rating|score|label|choice|decision|winner|class|category|sentiment|result)"
THINKING = re.compile(r".*</(?:think|thinking|reasoning)>|\s*<(?:think|thinking|reasoning)>.*", re.S)
CONCLUSION = re.compile(r"(?<=[.!\n])[ *]*(?:so|therefore|thus|hence|overall|in conclusion)\b.*\s*\Z", re.I)
HEDGE = re.compile(r"\b(?:not|no|never|neither|nor|non|cannot|worse|less|if|whether)\b|n['’]t\b|\?", re.I)
REFUSAL = re.compile(
    r"\bI(?: (?:can ?not|can['’]t|won['’]t|will not|must decline|refuse|apologi[sz]e)"
    r"|(?:['’]m| am) (?:sorry|unable|not able))\b|^\W*sorry\b",
    re.I,
)
# What looks like an answer and is none: a scale, and "a", "I", "no" or a number before a noun or a verb.
IDLE = (
    rf"(?:/ ?|\bout of ){NUMBER}|\b\d+ ?(?:-|–|to) ?\d+|(?<![\w.])(?:[aAI]|[nN]o|\d+)(?=['’][a-z]| "
    r"(?!(?:is|was|wins|because|since|stars?|points?|out|and|or|over|it|this|the)\b)[a-z])"
)
OPENINGS = {"i", "a", "as", "it", "to", "the"}  # more likely words than the start of a class


class Reader:
    """`names` are the classes, or if `rated` the whole numbers of a rating, whose mean is then the answer."""

    def __init__(self, names: list[str], rated: bool) -> None:
        self.names, self.rated = [each.lower() for each in names], rated
        spelled = NUMBER if rated else "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        self.any = rf"(?<![^\W_])(?<!\d\.)(?P<answer>(?i:{spelled}))(?![^\W_]|\.\d)"
        phrases = "|".join(re.escape(each) for each in names if not each.isalnum()) or "(?!)"
        self.idle = re.compile(rf"(?P<kept>(?i:{phrases}))|\b(?:than|over) (?:\w+ )??{self.any}|{IDLE}")

    def __call__(self, reply: dict[str, Any]) -> Answer:
        whole, fault = reply.get("text", ""), reply.get("fault", "")
        text = whole[thought.end() :] if (thought := THINKING.match(whole)) else whole
        found = self._stated(text, fault == CUT_OFF)
        said = found["answer"].lower() if found else ""
        if fault in (REFUSED, TOO_LONG) or (not found and REFUSAL.search(text)):
            return self._none(TOO_LONG if fault == TOO_LONG else REFUSED, whole)
        if not found or said in self.names:
            for shares in map(np.array, self._shares(reply, text, found)):
                if shares.sum() > MOST:
                    shares = shares / shares.sum()
                    return Answer(
                        float(shares @ np.array(self.names, float)) if self.rated else shares.tolist()
                    )
        if found and self.rated and int(self.names[0]) <= float(said) <= int(self.names[-1]):
            return Answer(float(said))
        if said in self.names:
            return Answer([float(each == said) for each in self.names])
        return self._none(fault or (UNCLEAR if text.strip() else EMPTY), whole)

    def begun(self, said: str) -> list[int]:
        """The classes that these first characters of an answer can still become."""
        said = said[_start(said) :].lower()
        if not said or (said in OPENINGS and said not in self.names):
            return []
        whole = re.match(self.any, said)
        longer = [at for at, name in enumerate(self.names) if name.startswith(said)]
        return longer or [at for at, name in enumerate(self.names) if whole and name == whole["answer"]]

    def _stated(self, text: str, cut_off: bool) -> re.Match[str] | None:
        """The answer that a text gives beyond doubt. Of one that is cut off, only its opening counts."""
        refuses = REFUSAL.search(text)
        text = self.idle.sub(lambda found: found["kept"] or "~" * len(found[0]), text)
        ends = rf"(?:{ENDS}|{WINS}|(?= ?~))"

        def each(pattern: str, start: int = 0) -> list[re.Match[str]]:
            return list(re.compile(pattern, re.I | re.M).finditer(text, start))

        def only(found: list[re.Match[str]]) -> re.Match[str] | None:
            return found[0] if len({one["answer"].lower() for one in found}) == 1 else None

        # Where several classes head a line or a clause, the text goes through them in turn.
        heads = each(rf"(?:^|(?<=\A., ))[^\w\n]*?{self.any}{ENDS}") + each(f"{self.any}:")
        opening = only(first + heads) if (first := each(rf"\A[^\w~]*?{self.any}{ends}")) else None
        if opening and refuses and opening["answer"].lower() == "no":
            opening = None
        if cut_off:
            rest = text[opening.end() :] if opening else ":"  # after which another class may have its turn
            return opening if not rest.startswith(":") and (rest or len(self.begun(text)) == 1) else None
        named = rf"""{LABEL}["'*]* ?(?:[:=]|is\b)\W*?(?:(?!not )[a-z]+ )??|\[\[|\\boxed\{{|<answer>\s*"""
        if verdicts := each(rf"(?:{named}){self.any}(?:{ends}|(?=</))"):
            return verdicts[-1]  # reasoning comes first
        if alone := only(each(rf"^[^\w\n~]*?{self.any}[^\w\n:?]*$")):
            return alone
        closing = CONCLUSION.search(text)
        start = closing.start() if closing and each(self.any, closing.start()) else 0
        plain = not refuses and not HEDGE.search(re.sub(self.any, "", text[start:]))
        return (not start and opening) or (only(each(self.any, start)) if plain else None)

    def _shares(self, reply: dict[str, Any], text: str, found: re.Match[str] | None) -> Iterator[Any]:
        """The classes' probabilities at the start of the `text`, and where its answer is `found`."""
        yield reply.get("shares", [])
        tokens, first = reply.get("tokens", []), _start(text)
        # A class that opens the text and is not its answer is reasoning, or an article.
        places = [first] * bool(text.strip() and not re.match(self.any, text[first:]))
        at = "".join(token for token, _ in tokens).rfind(text[first:].rstrip())
        if found and (at >= 0 or found.start("answer") == first):
            places.append(found.start("answer"))
        ends = np.cumsum([len(token) for token, _ in tokens])
        for place in places:
            yield self._walked(tokens[np.searchsorted(ends, max(at, 0) + place - first, "right") :])

    def _walked(self, tokens: list[Any]) -> np.ndarray:
        """Follow the generated tokens for as long as they could become more than one class."""
        shares, said, reached, unassigned = np.zeros(len(self.names)), "", 1.0, 0.0
        for token, likeliest in tokens:
            onward = 0.0
            for other, logprob in likeliest:
                classes, chance = self.begun(said + other), reached * math.exp(min(logprob, 0))
                if len(classes) == 1:
                    shares[classes] += chance
                elif classes and other == token:
                    onward = chance
                elif classes:
                    unassigned += chance
            said, reached = said + token, onward
            if not reached:
                break
        shares[self.begun(f"{said}\n")] += reached  # the reply ended here
        return shares * (unassigned <= UNASSIGNED * shares.sum())

    def _none(self, fault: str, text: str) -> Answer:
        return Answer(math.nan if self.rated else [math.nan] * len(self.names), fault, text)


def _start(text: str) -> int:
    return next(MARKS.finditer(text)).end()
