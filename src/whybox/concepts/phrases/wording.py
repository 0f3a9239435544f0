"""How a phrase is put into a text, taken out with the signs around it, and quoted."""

import re
from collections.abc import Sequence

from whybox.modalities.text.pieces import PAIRS, STOPS, UNSPACED, Span, has_subject
from whybox.modalities.text.splicing import added

QUOTED = 3  # wordings in a description
WIDEST = 70  # characters of each


def with_wording(text: str, wording: str, frame: Sequence[str]) -> str:
    """Add a stock line where it stands in real texts, a clause as a last sentence, and words after a dash.

    Words keep their letter case and touch no punctuation, since a model may look for them to the letter.
    """
    if not frame:
        whole = has_subject(wording) or re.match(f"[{UNSPACED}]", wording)
        return added(text, wording) if whole else text + (" – " if wording[0].isalnum() else " ") + wording
    before, after = frame
    if (before, after) == ("{} ", "."):  # the text may lack a stop of its own
        return added(text, wording)
    if before.startswith("{}"):
        return text + before.removeprefix("{}") + wording + after
    if before in PAIRS and PAIRS[before] not in wording + after:  # it closed after an entry
        before = ""
    return before + wording + after.removesuffix("{}") + text


def beside(text: str, span: Span, frame: Sequence[str]) -> Span:
    """What is left once a stock line goes with its own rules, brackets and line ends; else the whole text."""
    left, right = text[: span[0]], text[span[1] :]
    if "".join(frame).strip(f"{{}} ,{STOPS}"):
        before, after = (each.replace("{}", "") for each in frame)
        if frame[0].startswith("{}") and left.endswith(before) and right == after:
            return 0, len(left) - len(before)
        if frame[1].endswith("{}") and left == before and right.startswith(after):
            return span[1] + len(after), len(text)
    return 0, len(text)


def listed(wordings: list[str], more: int = 0) -> str:
    """The first few in quotation marks, and how many are left out, with `more` that may not be quoted."""
    lines = (" ".join(each.split()) for each in wordings[:QUOTED])
    shown = [f"“{each[: WIDEST - 1].rstrip()}…”" if each[WIDEST:] else f"“{each}”" for each in lines]
    more += len(wordings) - len(shown)
    return ", ".join(shown) + f" and {more} more" * (more > 0)
