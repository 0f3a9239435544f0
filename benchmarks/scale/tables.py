"""The manual's figures of large files."""

from benchmarks.ledger import runs, stored


def memory():
    few, many = (run for key, run in stored("scale/memory").items() if key.startswith("explain"))
    growth = many["peak_mb"] / few["peak_mb"] - 1
    return f"{many['command_cpu_seconds']:.0f} s and {many['peak_mb']:.0f} MB, {growth:.0%}"


def workers():
    one, two = runs("scale/workers", "workers").groupby("workers")["seconds"].median()
    return f"{one / two:.1f}"


def columns():
    table = stored("scale/columns")
    growth = (table[f"{n} | 3000"]["seconds"] / table[f"{n} | 300"]["seconds"] for n in ("csv", "parquet"))
    return f"{max(growth):.0f}"
