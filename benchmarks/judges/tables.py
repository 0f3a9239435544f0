"""The table about language models."""

from benchmarks.ledger import stored


def calls():
    third, whole, truth = stored("judges/position").values()
    rate, faults = stored("judges/service").values()
    yield "Trial", "Result"
    yield (
        f"flan-t5-base's bias of position on {truth['pairs']} pairs of CEBaB's reviews",
        f"{whole['bias']:.3f}; from {third['pairs']} pairs, {third['bias']:.3f}; "
        f"by other code, {truth['bias']:.3f}",
    )
    yield (
        f"a job of {faults['needed']} calls; a fifth fail, and it is killed halfway",
        f"{'the same' if faults['same'] else 'another'} result; "
        f"{faults['asked again']} answers asked for again, "
        f"{faults['lost under way']} lost under way",
    )
    yield "200 ms a call, concurrency 16", f"{rate['share']:.0%} of the possible rate"
