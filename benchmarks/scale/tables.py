"""The tables of docs/benchmarks-scale.md."""

from benchmarks.ledger import runs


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


def columns():
    yield "File", "300 columns", "3,000 columns", "Slower by"
    for suffix, part in runs("scale/columns", "suffix", "columns").groupby("suffix", sort=False):
        few, many = part["seconds"]
        yield suffix, f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.1f}×"


def workers():
    yield "One worker", "Two workers", "Faster by", "Output"
    table = runs("scale/workers", "workers", "repeat")
    one, two = (part for _, part in table.groupby("workers")["seconds"])
    yield (
        *(f"{each.median():.1f} s ({each.min():.1f} to {each.max():.1f})" for each in (one, two)),
        f"{one.median() / two.median():.2f}×",
        "the same bytes" if table["sha256"].nunique() == 1 else "differs",
    )
