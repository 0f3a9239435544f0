"""The manual's tables of speed."""

from benchmarks.ledger import stored


def peers():
    yield "Method", "Rows a second", "Queries a row"
    for name, run in stored("speed/peers")["peers"]["methods"].items():
        yield name, f"{run['rows'] / run['seconds']:,.0f}", f"{run.get('queries', 0) / run['rows']:,.0f}"


def growth():
    yield "Rows", "Concepts", "Fit", "Explain", "Peak memory"
    for key, run in stored("speed/growth").items():
        times = (f"{run[step]['seconds']:.1f} s" for step in ("fit", "on the model"))
        yield *(f"{int(each):,}" for each in key.split(" | ")), *times, f"{run['fit']['peak_mb']:,.0f} MB"


def one_row():
    return f"{1000 * stored('speed/peers')['peers']['one_row_seconds']:.0f}"


def graphs():
    return " and ".join(f"{run['rows_a_second']:.0f}" for run in stored("speed/graphs").values())


def learning():
    runs = stored("speed/learning")
    return " and ".join(f"{runs[f'30 | {kind}']['seconds']:.0f}" for kind in ("sparse", "dense"))


def images():
    few, many = stored("speed/images").values()
    return f"{many['seconds'] / few['seconds']:.1f}"
