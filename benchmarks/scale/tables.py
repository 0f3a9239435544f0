"""The tables of docs/benchmarks-scale.md."""

from statistics import median

from benchmarks.ledger import runs, stored


def memory():
    yield "Job", "Rows", "Peak memory", "CPU seconds", "Output, bytes a row"
    for job, part in runs("scale/memory", "job", "rows").groupby("job", sort=False):
        for _, run in part.iterrows():
            peak = f"{run['peak_mb']:,.0f} MB ({run['peak_mb'] / part['peak_mb'].iloc[0]:.2f}×)"
            yield (
                job,
                f"{int(run['rows']):,}",
                peak,
                f"{run['command_cpu_seconds']:.0f}",
                f"{run['bytes_a_row']:.0f}",
            )


def workers():
    yield "One worker", "Two workers", "Faster by", "Output"
    one, two = stored("scale/workers").values()
    slow, fast = median(one["seconds"]), median(two["seconds"])
    yield (
        f"{slow:.1f} s",
        f"{fast:.1f} s",
        f"{slow / fast:.2f}×",
        "the same bytes" if one["sha256"] == two["sha256"] else "differs",
    )
