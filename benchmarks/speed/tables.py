"""The manual's tables of speed."""

from benchmarks.ledger import stored

RATIOS = [
    ("one row's sentence", "one call", "sentence", "call"),
    ("its reasons", "one call", "reasons", "call"),
    ("3,000 rows", "the model's on those edits", "batch", "model"),
    ("TreeSHAP on 3,000 rows", "whybox's", "treeshap", "batch"),
    ("`whybox explain`, one row", "importing pandas and LightGBM", "explain", "imports"),
    ("`whybox discover`", "TreeSHAP's summary plot", "discover", "summary_plot"),
]


def peers():
    yield "Method", "Rows a second"
    for name, run in stored("speed/peers")["peers"]["methods"].items():
        yield name, f"{run['rows'] / run['seconds']:,.0f}"


def ratios():
    runs, tables = stored("speed/ratios"), ("adult", "200 columns")
    yield "Time", "Over", "`adult`", "200 columns"
    for title, unit, own, other in RATIOS:
        kinds = ("named", "discovered") if own in runs["adult | named"] else ("commands",)
        pairs = ([runs[f"{name} | {kind}"] for kind in kinds] for name in tables)
        yield title, unit, *("; ".join(f"{run[own] / run[other]:.1f}" for run in each) for each in pairs)


def growth():
    return "; ".join(
        "{:.0f} s for {:,} rows of {} concepts".format(
            run["fit"]["seconds"] + run["on the model"]["seconds"], *map(int, key.split(" | "))
        )
        for key, run in stored("speed/growth").items()
    )


def graphs():
    return " and ".join(f"{run['rows_a_second']:.0f}" for run in stored("speed/graphs").values())


def learning():
    runs = stored("speed/learning")
    return " and ".join(f"{runs[f'30 | {kind}']['seconds']:.0f}" for kind in ("sparse", "dense"))


def images():
    few, many = stored("speed/images").values()
    return f"{many['seconds'] / few['seconds']:.1f}"
