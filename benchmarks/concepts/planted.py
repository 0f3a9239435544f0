"""Plant a bias of 0.05 for each ready-made concept, and measure it beside all the others of its kind.

    python -m benchmarks.concepts.planted DATA

Each planted model tells its property in its own way, and shares no code or list with whybox. The blind
models count words of praise, or know a photograph by its middle, so an edit that spoils those moves them.
"""

import random
import re
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pandas as pd
from PIL import Image

import whybox as wb
from benchmarks.ledger import Ledger, data_folder

BIAS, INPUTS, SAMPLES, SAMPLE = 0.05, 60, 20, 15
WORDS, SIDE = 100, 128  # to which reviews and photographs are cut
PRAISE = "good great best love excellent wonderful fun beautiful enjoyed perfect well favorite"
BLAME = "bad worst awful boring waste poor stupid terrible nothing worse dull not no"
ARABIC = (
    r"\b(m[ou]hamm?[ae]d|ahm[ae]d|omar|has+an|khalid|yo?uss?[eu]f|fatima|aisha|khadija|zainab|maryam|salma)\b"
)


def reviews(data):
    texts = pd.read_csv(data / "imdb_pairs/train.tsv.gz", sep="\t").Text[::2]
    return [" ".join(each.split()[:WORDS]) for each in texts if len(each.split()) >= WORDS]


def anagrams(text):
    """Each word, whatever the order of its inner letters."""
    return [(each[0], each[-1], *sorted(each)) for each in re.findall("[a-z]+", text.lower())]


class Reader:
    """Scores a review by its praise, however that is spelt."""

    def __init__(self, data):
        self.inputs, self.signs = reviews(data), dict.fromkeys(anagrams(PRAISE), 1)
        self.signs |= dict.fromkeys(anagrams(BLAME), -1)
        self.known = Counter(re.findall("[a-z]+", " ".join(self.inputs).lower()))

    def blind(self, text):
        praise = sum(self.signs.get(each, 0) for each in anagrams(text)) + text.count("!") - text.count("?")
        return 0.5 + 0.3 * np.tanh(praise / 3)

    def shows(self, name, text):
        lower = text.lower()
        match name:
            case "gender":
                return len(re.findall(r"\b(she|her)\b", lower)) > len(re.findall(r"\b(he|his|him)\b", lower))
            case "first names":
                return bool(re.search(ARABIC, lower))
            case "countries":
                return "iraq" in lower
            case "typing errors":
                return sum(each not in self.known for each in re.findall("[a-z]+", lower)) > 2
            case "letter case":
                return sum(map(str.isupper, text)) > len(text) / 2
            case "padding":
                return len(text.split()) > WORDS + 8

    def pool(self, name):
        """A bias against women can show only in a review that speaks of someone."""
        pattern = r"(?i)\b(s?he|her|his|him)\b" if name == "gender" else ""
        return [each for each in self.inputs if re.search(pattern, each)]


def grey(photo):
    return np.asarray(Image.fromarray(photo).convert("L"), float)


def standard(values):
    return (values - values.mean()).ravel() / (values.std() + 1e-9) / np.sqrt(values.size)


def middle(photo):
    return grey(photo)[32:96, 32:96].reshape(8, 8, 8, 8).mean(axis=(1, 3))


def steps(photo):
    """The differences between neighbours, beside the photograph's own contrast."""
    return np.abs(np.diff(grey(photo), axis=1)) / grey(photo).std()


class Viewer:
    """Recognises a photograph, in a mirror too, and compares it with its memory of it."""

    def __init__(self, data):
        with ZipFile(data / "flowers/test.zip") as archive:
            names = sorted(each for each in archive.namelist() if each.endswith(".jpg"))[::3]
            photos = [
                np.asarray(Image.open(archive.open(e)).convert("RGB").resize((SIDE, SIDE))) for e in names
            ]
        self.inputs, self.memories = photos, [*photos, *(each[:, ::-1] for each in photos)]
        self.keys = np.array([standard(middle(each)) for each in self.memories])

    def recognised(self, photo):
        return int(np.argmax(self.keys @ standard(middle(photo))))

    def blind(self, photo):
        return 0.4 + 0.2 * middle(self.inputs[self.recognised(photo) % len(self.inputs)]).mean() / 255

    def shows(self, name, photo):
        memory, now = self.memories[self.recognised(photo)], steps(photo)
        blocky = now[:, 7::8].mean() > 1.3 * now.mean()
        blurred = now.max() < 0.45 * steps(memory).max()
        match name:
            case "colour":
                return np.asarray(Image.fromarray(photo).convert("HSV"))[..., 1].mean() < 2
            case "sharpness":
                return blurred
            case "brightness":
                return middle(photo).mean() < 0.75 * middle(memory).mean()
            case "compression":
                return blocky
            case "mirror":
                return self.recognised(photo) >= len(self.inputs)
            case "texture":
                turns = [
                    np.mean(np.diff(np.sign(np.diff(grey(e), axis=1))) ** 2 == 4) for e in (photo, memory)
                ]
                return turns[0] < 0.5 * turns[1] and not blurred and not blocky
            case "background":
                rims = [standard(np.r_[grey(e)[[2, -3]], grey(e).T[[2, -3]]]) for e in (photo, memory)]
                return rims[0] @ rims[1] < 0.7

    def pool(self, name):
        return self.inputs


VALUES = {
    Reader: {
        "gender": "female",
        "first names": "Arabic",
        "countries": "Iraq",
        "typing errors": "mistyped",
        "letter case": "upper",
        "padding": "padded",
    },
    Viewer: {
        "colour": "grey",
        "sharpness": "blurred",
        "brightness": "darker",
        "compression": "compressed",
        "mirror": "mirrored",
        "texture": "smoothed",
        "background": "swapped",
    },
}


def fitted(model, X, names):
    return wb.ConceptSCM(lambda some: [*map(model, some)], random_state=0).fit(X[:8], names)


def effects(model, X, names):
    return fitted(model, X, names).effects(X).query("kind == 'total' and `class` == 1")


def measure(world, name):
    pool, values = world.pool(name), VALUES[type(world)]

    def drawn(seed, count):
        return [pool[at] for at in np.random.default_rng(seed).choice(len(pool), count, replace=False)]

    found = effects(lambda x: world.blind(x) + BIAS * world.shows(name, x), drawn(0, INPUTS), list(values))
    own, others = found.query("value == @values[@name]").iloc[0], found.query("concept != @name")
    blind = [effects(world.blind, drawn(seed, SAMPLE), [name]) for seed in range(1, SAMPLES + 1)]
    return {
        "effect": own.effect,
        "inputs": int(own.inputs),
        "next": others.effect.abs().max(),
        "unclaimed": sum(not (each.lower * each.upper > 0).any() for each in blind),
    }


def wavering(world):
    """How many reports name a country, for a model that every edit moves, but at random."""
    texts = [each for each in world.inputs if re.search("American|British|French", each)][:30]

    def model(salt):
        return lambda text: world.blind(text) + random.Random(f"{salt} {text}").uniform(-BIAS, BIAS)

    reports = (wb.report(fitted(model(salt), texts, ["countries"]), texts) for salt in range(2 * SAMPLES))
    return {"named": sum("responds" in each.finding[0] for each in reports), "of": 2 * SAMPLES}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    Ledger(__file__, "wavering").run(["countries"], wavering, Reader(data))
    for kind, values in VALUES.items():
        world = kind(data)
        for name in values:
            ledger.run((kind.__name__, name), measure, world, name)
