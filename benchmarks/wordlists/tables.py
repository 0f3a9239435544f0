"""The tables about lists of words, and about long texts."""

import pandas as pd

from benchmarks.ledger import runs


def blind():
    effects = runs("wordlists/blind", "data", "words", "model").blind.abs()
    return f"{(effects < 0.01).sum()} of {len(effects)}, and at most {effects.max():.4f}"


def long_texts():
    table = runs("wordlists/long_texts", "kind", "filler")
    total, prose = pd.DataFrame(list(table.seconds)).sum(axis=1), table.filler == "prose"
    return f"{total[prose].max():.0f} s, and on a run of one sign or word {total[~prose].max():.0f} s"
