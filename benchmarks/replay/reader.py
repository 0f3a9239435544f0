"""Read sentences and reports as a person would, make the edits that they state, and ask the model.

Nothing here comes from whybox. Each function yields (what was printed, whether the model bore it out).
"""

import base64
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pandas as pd
from PIL import Image

SCORE = r"(?:under |>)?[\d,]*\d(?:\.\d+)?"
BESIDE = r"(adding|dropping) “([^“”]*)” (before|after) “([^“”]*)”"
QUOTED = r"(?:“.*?” for “.*?”|adding “.*?” at the end|dropping “.*?”|the text “.*?”)"


@dataclass
class Reader:
    predict: Callable  # from a frame, a list of texts or an array of images, to inputs × classes
    classes: list
    inputs: object  # a frame or Series by the index that names the cases, or an array of images
    columns: dict = field(default_factory=dict)  # the dictionary: each with `label`, `unit` and `special`

    def sentence(self, row, text):
        """The what-ifs of an explanation, or the removals of a decisive one."""
        edit, text = self._pattern(), re.sub(BESIDE, _as_replacement, text)
        # Where the concept's own words are all that goes, or all that stays, the sentence quotes them once.
        text = re.sub(r"\[(“[^“]*”)\](: without it)?, (?=[^(“]* \(>?\d)", _spelt_out, text)
        text = re.sub(r"(?<=no concept: without )((?:“[^“”]*”(?:, | and )?)+), (?!“)", _all_dropped, text)
        subject = re.search(r"the probability of (.*?) is |^Class (.*?), with probability", text)
        name = subject and (subject[1] or subject[2])
        answer = (
            rf"(?:(?:it|the probability of (.*?)) would be )?(?:(?:class )?([^(;,]*) \(({SCORE})\)|({SCORE}))"
        )
        told = rf"\(({edit}(?:; {edit})*)\), {answer}"
        found = list(re.finditer(told, text, re.S))
        for each in found:
            name = each[2] or name
            yield each[0], self._holds(self._edited(row, each[1]), each[3] or name, each[4] or each[5])
        # A score with no edit beside it cannot be replayed, and so counts as false.
        bare = re.sub(told, "", text, flags=re.S)
        for each in re.finditer(rf"would be {SCORE}|without (?:it|them), ", bare):
            yield f"{each[0]} in {text}", False

    def advice(self, row, text):
        found = re.match(
            rf"With (.*), the answer is .*: the probability of (.*) is ({SCORE}), not [^ ]*(.*)", text
        )
        if found:
            cells = re.findall(rf"({self._names()}) (.*?) \(not .*?\)", found[1] + found[4])
            yield text, self._holds(self._with_cells(row, cells), found[2], found[3])

    def page(self, html, other=None):
        """Every case, table of edits, edited text, and edited picture that is drawn without loss."""
        root = _parsed(html)
        for case in root.iterfind(".//div[@class='card case']"):
            row = int(_text(case.find("h3")).split("✕")[0].split(None, 1)[1])
            if not isinstance(self.inputs, np.ndarray):
                yield from self.sentence(row, _text(case.find("p[@class='sentence']")))
                yield from self._what_ifs(row, case.find("table[@class='what-ifs stacks']"))
            for option in case.iterfind("ul[@class='advice']/li"):
                yield from self.advice(row, _text(option))
        for line in root.iterfind(".//section[@id='versus']//td[@class='whole'][span]/.."):
            row, name = re.fullmatch(r"\w+ (.*) the probability of (.*)", _text(line[0])).groups()
            edited = self._edited(int(row), _text(line[1].find("span")))
            for reader, cell in ((self, line[2]), (other, line[3])):
                yield _text(line), reader._holds(edited, name, _text(cell.find("b")))
        for figure in root.iter("figure"):
            yield from self._figure(figure)

    def _what_ifs(self, row, table):
        subject = _text(table.find("thead/tr")[-1])
        for line in table.iterfind("tbody/tr"):
            edit, score, own = line[0].find("span"), line[-1].find("b"), line[-1][0]
            if score is not None:
                printed = _printed(subject if own is score else _text(own), _text(score))
                yield (
                    _text(line),
                    self._holds(self._edited(row, "" if edit is None else _text(edit)), *printed),
                )

    def _figure(self, figure):
        answer, quote, picture = figure.find("figcaption//b"), figure.find("p"), figure.find("img")
        if answer is None:
            return
        subject = figure.find("figcaption//span[@class='subject']")
        printed = _printed("" if subject is None else _text(subject), _text(answer))
        if quote is not None and isinstance(self.inputs, pd.DataFrame):
            row = int(re.match(r"Row (\d+),", _text(figure.find("figcaption")))[1])
            yield _text(figure), self._holds(self._edited(row, _text(quote)), *printed)
        elif quote is not None and "[…]" not in _text(quote):
            kept = [(each.text or "") * (each.tag in ("ins", "mark")) + (each.tail or "") for each in quote]
            yield _text(figure), self._holds([(quote.text or "") + "".join(kept)], *printed)
        elif picture is not None and picture.get("alt") == "Edited":
            image = Image.open(io.BytesIO(base64.b64decode(picture.get("src").split(",")[1])))
            if image.format == "PNG" and image.size[::-1] == self.inputs.shape[1:3]:
                pixels = np.asarray(image.convert("L" if self.inputs.ndim == 3 else "RGB"))
                yield _text(figure), self._holds(pixels[None], *printed)

    def _holds(self, edited, name, printed):
        return edited is not None and self.agrees(self.predict(edited)[0], name, printed)

    def agrees(self, scores, name, printed):
        """Whether a class's score is the printed one, to its rounding."""
        score = scores[[*map(str, self.classes)].index(name.strip())]
        number = printed.removeprefix("under ").removeprefix(">").replace(",", "")
        if printed[0] in "u>":
            return bool((score > float(number)) == (printed[0] == ">"))
        return bool(abs(score - float(number)) <= 0.5 * 10.0 ** -len(number.partition(".")[2]) + 1e-7)

    def _edited(self, row, words):
        if isinstance(self.inputs, pd.DataFrame):
            return self._with_cells(row, re.findall(rf"(?:^|; )({self._names()}) (.*?), not ", words))
        text, words = self.inputs[row], re.sub(BESIDE, _as_replacement, words)
        for piece in re.finditer(rf"({QUOTED})(?:; |$)", words, re.S):
            quotes = re.fullmatch(
                r"(?:adding |dropping |the text )?“(.*?)”(?: for “(.*)”| at the end)?", piece[1], re.S
            )
            old = quotes[1] if piece[1].startswith("dropping") else quotes[2]
            if old is None:
                text = quotes[1] if piece[1].startswith("the text") else f"{text} {quotes[1]}"
            elif self.inputs[row].count(old) != 1:
                word = rf"(?<!\w){re.escape(old)}(?!\w)"
                if not piece[1].startswith("dropping") or len(re.findall(word, self.inputs[row])) != 1:
                    return None
                text = re.sub(f" {word}|{word} ?", "", text)
            elif piece[1].startswith("dropping"):
                text = text.replace(next(each for each in (f" {old}", f"{old} ", old) if each in text), "")
            else:
                text = text.replace(old, quotes[1])
        return [text]

    def _with_cells(self, row, cells):
        edited = self.inputs.loc[[row]].copy()
        for spoken, words in cells:
            name, cell = self._spoken().get(spoken, spoken), words
            if entry := self.columns.get(name):
                codes = {f"“{each}”": str(code) for code, each in entry.special.items()}
                cell = (
                    codes.get(words) or re.sub(r"[^-−\d,.]| .*", "", words) if entry.unit or codes else words
                )
            if edited[name].dtype.kind in "iuf":
                edited[name] = np.nan if cell == "empty" else float(cell.replace(",", "").replace("−", "-"))
            else:
                edited[name] = pd.Series(
                    [None if cell == "empty" else cell], edited.index, edited[name].dtype
                )
        return edited

    def _pattern(self):
        return rf"(?:{self._names()}) [^;]*?, not [^;]*?" if isinstance(self.inputs, pd.DataFrame) else QUOTED

    def _names(self):
        return "|".join(
            map(re.escape, sorted([*self.inputs.columns, *self._spoken()], key=len, reverse=True))
        )

    def _spoken(self):
        """The column that each label stands for."""
        return {e.label + at: name for name, e in self.columns.items() if e.label for at in ("", " at")}


def _printed(subject, answer):
    """The class and its score, from "cat (0.93)", or from "0.93" under "the probability of cat"."""
    if caption := re.fullmatch(rf"(.*) \(({SCORE})\)", answer):
        return caption.groups()
    return re.match(r"[Tt]he probability of (.*?)(?::|$)", subject)[1], answer


def _as_replacement(found):
    """For instance "“very cold” for “cold”", from "adding “very” before “cold”"."""
    verb, words, side, beside = found.groups()
    both = f"{words} {beside}" if side == "before" else f"{beside} {words}"
    return f"“{both}” for “{beside}”" if verb == "adding" else f"“{beside}” for “{both}”"


def _spelt_out(found):
    only = re.search(r"With only [^“]*$", found.string[: found.start()])
    return f"({'the text' if only else 'dropping'} {found[1]}), "


def _all_dropped(found):
    return "({}), ".format("; ".join(f"dropping {each}" for each in re.findall("“[^“”]*”", found[1])))


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("img", "meta", "link", "br", "input"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def _parsed(html):
    parser = _Parser()
    parser.feed(html)
    return parser.tree.close()


def _text(element):
    return "".join(element.itertext()).strip()
