"""The tables about models that sample."""

from benchmarks.ledger import runs


def found():
    table = runs("noisy/judge", "design", "shared")
    own = table[table["design"] == "whybox"]
    yield f"3 of 20 concepts move a coin by 0.05; {len(own)} seeds", "Found", "False", "Calls"
    lines = {"whybox, with its fit": own[["found", "false", "calls"]].mean()}
    for _, each in table[table["design"] == "fixed"].iterrows():
        name = "a fixed design" if each["shared"] == "1" else "… with 5 shared calls for each real input"
        lines[name] = each
    for name, each in lines.items():
        yield name, f"{each['found']:.1%}", f"{each['false']:.1%}", f"{each['calls']:,.0f}"


def replayed():
    means = runs("noisy/replayed", "model").groupby("model", sort=False).mean(numeric_only=True)
    yield "Correlation with Matton et al.'s effects, in a fifth of their calls", *means.index
    yield "whybox", *(f"{each:.3f}" for each in means["whybox"])
    yield "calls spread evenly", *(f"{each:.3f}" for each in means["even"])
