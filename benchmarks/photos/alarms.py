"""Is "shortcut" said of planted marks and signatures, and never of sound models?"""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

import whybox as wb
from benchmarks.banking import planted
from benchmarks.ledger import Ledger
from benchmarks.photos import shortcuts, tables
from benchmarks.photos.boxes import body
from benchmarks.photos.fits import FITTED, fit, folders
from benchmarks.photos.tasks import load
from whybox.samples.photos import WatermarkReader, planted_photos

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES, LONGEST = 1000, 25  # of a fit, and the most words of each
QUERIES = 5000  # of a fit on DistilBERT
UNSEEN = 80  # of the demo's pictures, which its fit does not see


def flagged(finder):
    table = finder.removals_
    return {"concepts": len(table), "flagged": table.description[table.worth_a_look != ""].tolist()}


def stock_resnet(name, seed, data, cache):
    """The body of the other benchmarks, under its own head for ImageNet's thousand classes."""
    from transformers import ResNetForImageClassification

    head = ResNetForImageClassification.from_pretrained("microsoft/resnet-18").classifier[-1]
    weight, bias, resnet = (
        head.weight.detach().numpy(),
        head.bias.detach().numpy(),
        body("resnet", data, cache),
    )

    def model(images):
        means = resnet.features(images)[:, : weight.shape[1]]
        return softmax(means.astype(float) @ weight.T + bias, axis=1)

    return flagged(fit(model, load(name, data).train[:FITTED], seed, cache)[0])


@cache
def sentiment():
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SENTIMENT)
    network = AutoModelForSequenceClassification.from_pretrained(SENTIMENT)

    @torch.no_grad()
    def model(texts):
        texts, chances = list(texts), np.zeros((len(texts), 2))
        for rows in np.array_split(np.argsort(list(map(len, texts))), len(texts) // 16 + 1):
            tokens = tokenizer([texts[at] for at in rows], padding=True, return_tensors="pt")
            chances[rows] = network(tokens["input_ids"], tokens["attention_mask"]).logits.softmax(1).numpy()
        return chances

    return model


def sentences(data):
    """Of the original reviews, which are the first of each pair."""
    reviews = pd.read_csv(data / "imdb_pairs/train.tsv.gz", sep="\t").Text[::2]
    found = reviews.str.split(r"(?<=[.!?])\s+|(?:<br />)+", regex=True).explode().str.strip()
    return found[found.str.split().str.len().between(3, LONGEST)].drop_duplicates().reset_index(drop=True)


def distilbert(seed, data):
    finder = wb.ConceptDiscovery(sentiment(), max_queries=QUERIES, random_state=seed, verbose=False)
    return flagged(finder.fit(sentences(data).sample(SENTENCES, random_state=seed)))


def demo(seed, cache):
    """The model does read the watermark, so only a flag on another part is a false alarm."""
    world = planted_photos(240)
    finder, _ = fit(WatermarkReader(), world.images[UNSEEN:], seed, cache)
    places, marks = finder.locate(world.images[UNSEEN:]), world.watermarks[UNSEEN:]
    table = finder.removals_.query("worth_a_look != ''")
    on_mark = np.array(
        [shortcuts.overlap(places[name], marks) >= shortcuts.ON_MARK for name in table.index], bool
    )
    return flagged(finder) | {
        "flagged": table.description[~on_mark].tolist(),
        "watermark": bool(on_mark.any()),
    }


def mark(run, where):
    """Shares its fits with photos.shortcuts."""
    found = Ledger(shortcuts.__file__).run(run, shortcuts.found, *run, *where)
    return {"found": bool(found.get("worth a look"))}


def signature(classes, seed, data):
    return {"found": planted.measure(data, "TF-IDF", classes, "signature", seed, "strong")["flagged"]}


if __name__ == "__main__":
    where, ledger = folders(__doc__), Ledger(__file__)
    for seed in range(3):
        ledger.run(("sound", "the `photos` demo, but for its watermark", seed), demo, seed, where.cache)
        for name in ("flowers", "clothing"):
            ledger.run(("sound", f"ResNet-18 on `{name}`", seed), stock_resnet, name, seed, *where)
        ledger.run(("sound", "DistilBERT on sentences of `imdb_pairs`", seed), distilbert, seed, where.data)
    for run in shortcuts.runs_of("reads"):
        ledger.run(("planted", "a mark on flowers", run[-1]), mark, run, where)
    for classes, seed in product((5, 77), range(5)):
        name = f"a signature in `banking77`, {classes} classes"
        ledger.run(("planted", name, seed), signature, classes, seed, where.data)
    for row in tables.alarms():
        print(*row, sep=" | ")
