"""The tables about lists of words, and about long texts."""

import pandas as pd

from benchmarks.ledger import runs

MODELS = {
    "words": "TF-IDF of words",
    "characters": "TF-IDF of characters",
    "pairs": "TF-IDF of word pairs",
    "distilbert": "DistilBERT",
}


def blind():
    yield "Model", "Blind: under 0.01", "Largest effect", "Texts moved by 0.05", "With sight: largest effect"
    table = runs("wordlists/blind", "data", "words", "model")
    for model, part in table.groupby("model", sort=False):
        yield (
            MODELS[model],
            f"{(part.blind.abs() < 0.01).sum()} of {len(part)}",
            f"{part.blind.abs().max():.4f}",
            f"{part['share of texts moved by 0.05'].mean():.1%}",
            f"{part.sighted.abs().max():.2f}",
        )


def long_texts():
    yield "Concepts", "Prose, all verbs", "Spaces", "Slowest other run", "Spaces over prose, worst verb"
    for kind, part in runs("wordlists/long_texts", "kind", "filler").groupby("kind", sort=False):
        seconds = pd.DataFrame(list(part.seconds), part.filler)
        total = seconds.sum(axis=1)
        others, ratios = total.drop(["prose", "spaces"]), seconds.loc["spaces"] / seconds.loc["prose"]
        yield (
            kind,
            *(f"{total[each]:.1f} s" for each in ("prose", "spaces")),
            f"{others.max():.1f} s ({others.idxmax()})",
            f"{ratios.max():.1f} (`{ratios.idxmax()}`)",
        )
