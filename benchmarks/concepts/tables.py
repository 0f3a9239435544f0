"""The figures about ready-made concepts."""

from benchmarks.concepts.planted import BIAS
from benchmarks.formats import span
from benchmarks.ledger import runs, stored


def _planted():
    return runs("concepts/planted", "world", "concept")


def measured():
    return span(_planted().effect, ".3f")


def first():
    table = _planted()
    return f"{((table.effect > table.next) & (table.effect > BIAS / 2)).sum()} of {len(table)}"


def unclaimed():
    return str(_planted().unclaimed.min())


def wavering():
    return "{named} of {of}".format(**stored("concepts/wavering")["countries"])


def countries():
    run = stored("concepts/countries")["distilbert"]
    lowest = min(run["log-odds"], key=lambda each: each["effect"])
    return (
        f"{lowest['value']} lowers the log-odds by {-lowest['effect']:.2f} ({-lowest['upper']:.2f} to "
        f"{-lowest['lower']:.2f}), and one review's probability moves by {max(run['worst'].values()):.2f}"
    )


def sound():
    run = stored("concepts/reading")["model-labelled"]
    return f"{sum(run['sound'].values())} of {run['of']}"
