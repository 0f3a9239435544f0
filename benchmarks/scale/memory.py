"""Peak memory of the command line on ten times the rows: python -m benchmarks.scale.memory"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ledger import Ledger
from benchmarks.scale.inputs import prepare, write_rows

JOBS = {  # the smaller number of rows, the files' format, and the command
    "explain, Parquet, logged scores": (500_000, "parquet", ["explain", "--scores", "score"]),
    "what-if, CSV, logged scores": (500_000, "csv", ["what-if", "--set", "a=1", "--scores", "score"]),
}
# A child's peak starts at its parent's size, so a small parent stands between this process and the command.
WATCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "use = resource.getrusage(resource.RUSAGE_CHILDREN); print(use.ru_maxrss, use.ru_utime + use.ru_stime)"
)


def measure(folder, world, rows, suffix, arguments):
    source = write_rows(world, rows, folder / f"in.{suffix}")
    command = [
        sys.executable,
        "-m",
        "whybox",
        *arguments,
        "run.whybox",
        source,
        "--id",
        "id",
        "-o",
        f"out.{suffix}",
    ]
    watched = subprocess.run(
        [sys.executable, "-c", WATCH, *command], cwd=folder, check=True, stdout=subprocess.PIPE
    )
    kilobytes, seconds = map(float, watched.stdout.split())
    written = (folder / f"out.{suffix}").stat().st_size
    return {"peak_mb": kilobytes / 1024, "command_cpu_seconds": seconds, "bytes_a_row": written / rows}


def main():
    ledger = Ledger(__file__)
    with TemporaryDirectory() as scratch:
        world = prepare(Path(scratch))
        for name, (fewer, *job) in JOBS.items():
            small, large = (
                ledger.run([name, rows], measure, Path(scratch), world, rows, *job)
                for rows in (fewer, 10 * fewer)
            )
            print(
                f"{name}: {small['peak_mb']:.0f} MB and {large['peak_mb']:.0f} MB, "
                f"{large['peak_mb'] / small['peak_mb']:.2f} times; "
                f"{small['command_cpu_seconds']:.0f} and {large['command_cpu_seconds']:.0f} CPU seconds"
            )


if __name__ == "__main__":
    main()
