"""The figures about language models."""

from benchmarks.ledger import stored


def position():
    third, whole, truth = stored("judges/position").values()
    return (
        f"{whole['bias']:.3f} on {truth['pairs']} pairs of reviews, and {third['bias']:.3f} on "
        f"{third['pairs']}; asking each pair both ways gives {truth['bias']:.3f}"
    )


def service():
    rate, faults = stored("judges/service").values()
    return (
        f"{'the same' if faults['same'] else 'another'} result, and asks for {faults['asked again']} "
        f"answers again. At 200 ms a call, 16 at once reach {rate['share']:.0%} of the possible rate"
    )
