"""The manual's tables of the published recipe, and of the default's steps."""

from benchmarks.ledger import stored


def full():
    yield "Task", "TTE", "Confirmed", "Witness", "One-way", "Size", "Minutes"
    for name in ("digits", "letters", "clothes"):
        table = stored(f"binary_concepts/full-{name}")
        both = table["published"] | table["published figures"], table["default"]
        keys = ("tte", "confirmed", "witness", "one_way", "size")
        cells = ("; ".join(f"{run[key]:.2f}" for run in both) for key in keys)
        yield name, *cells, "; ".join(f"{run['seconds'] / 60:.1f}" for run in both)
