"""The tables about a validator's questions."""

from benchmarks.formats import count, span
from benchmarks.ledger import runs, stored


def blame():
    yield "Data", "Fault first", "SliceLine", "Sound, none blamed"
    for name, part in runs("validation/blame", "data", "model", "seed").groupby("data", sort=False):
        *faulty, sound = (part[part.model == each] for each in ("faulty", "very faulty", "sound"))
        ours = [str(sum(each["first"] == each.wrong)) for each in faulty]
        sliced = faulty * bool(part.SliceLine.notna().all())
        peer = [str(sum(run.wrong in run.SliceLine for run in each.itertuples())) for each in sliced]
        yield name, "; ".join(ours), "; ".join(peer), sum(sound.blamed.str.len() == 0)


def shifts():
    table = runs("validation/shifts", "method", "seed")
    ours, peer = (table[table.method == each] for each in ("whybox", "DoWhy"))
    same = ours[ours.seed.isin(peer.seed)]
    return (
        f"{count(ours['first'])} graphs, and intervals cover {ours.covered.mean():.0%}. On {len(peer)}, "
        f"the error is {same.error.mean():.4f}; DoWhy's robust method has {peer.error.mean():.4f}, and takes "
        f"{peer.seconds.sum() / same['with fit'].sum():.0f} times as long"
    )


def bikes():
    return f"{stored('validation/shifts')['bikes']['weather']:.0%}"


def gate():
    table = runs("validation/gate", "bias", "seed")
    return (
        f"fails in {count(table.failed[table.bias == 'twice the tolerance'])} audits, and none passes in "
        f"{count(~table.failed[table.bias == 'none'])}"
    )


def cures():
    yield "Mark", "As trained", "Reweighted", "Augmented", "Clean data"
    for name, part in runs("validation/cures", "mark", "elsewhere", "seed").groupby("mark"):
        yield name, *(span(part[each]) for each in ("as trained", "reweighted", "augmented", "clean"))
