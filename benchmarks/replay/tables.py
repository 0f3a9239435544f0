from benchmarks.ledger import runs


def held():
    yield "What is replayed", "Printed edits", "Gave the printed score", "Same first concept"
    demos = runs("replay/demos", "name")
    yield "the six demos", f"{demos.printed.sum():,}", f"{demos.held.sum():,}", ""
    for name, own in runs("replay/real", "name", "seed").groupby("name"):
        same = sum(len(set(each.values())) == 1 for each in own["first"])
        yield f"`{name}`", f"{own.printed.sum():,}", f"{own.held.sum():,}", f"{same} of {len(own)}"
