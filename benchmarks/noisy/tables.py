"""The figures about models that sample."""

from benchmarks.ledger import runs


def found():
    table = runs("noisy/judge", "design", "shared")
    own = table.loc[table["design"] == "whybox", ["found", "false", "calls"]].mean()
    shared, plain = sorted(table.loc[table["design"] == "fixed", "calls"])
    return (
        f"{own['found']:.1%}, with {own['false']:.1%} false, in {own['calls']:,.0f} calls. A fixed design of "
        f"that power takes {plain:,.0f}, or {shared:,.0f} if concepts share calls"
    )


def replayed():
    means = runs("noisy/replayed", "model").groupby("model", sort=False).mean(numeric_only=True)
    return ", ".join(f"{e.whybox:.3f} for {e.Index} ({e.even:.3f})" for e in means.itertuples())
