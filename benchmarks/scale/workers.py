"""Two Dask workers against one, a thread each: OMP_NUM_THREADS=1 python -m benchmarks.scale.workers

This is wall time, so run it on two idle cores.
"""

import hashlib
import os
import shutil
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.scale.inputs import BLOCK, prepare, write_rows
from whybox.workflows.streaming import stream

PARTITIONS = 4
REPEATS = 5


def warm_up():
    for module in ("whybox.scm", "whybox.workflows.dask_jobs"):
        import_module(module)


def measure(folder, scm, workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        client.run(warm_up)
        shutil.rmtree(folder / "out", ignore_errors=True)
        start = time.perf_counter()
        stream(scm, folder / "in", folder / "out", scheduler=client)
        seconds = time.perf_counter() - start
    written = b"".join(part.read_bytes() for part in sorted((folder / "out").glob("*.parquet")))
    return {"seconds": seconds, "sha256": hashlib.sha256(written).hexdigest(), "load": os.getloadavg()[0]}


def main():
    ledger = Ledger(__file__)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        world = prepare(folder)
        (folder / "in").mkdir()
        for number in range(PARTITIONS):
            write_rows(world, BLOCK, folder / "in" / f"{number}.parquet")
        scm = wb.load(folder / "run.whybox", world.model)
        for repeat in range(REPEATS):  # in turn, so that a slow spell of the machine falls on both
            for count in (1, 2):
                ledger.run([count, repeat], measure, folder, scm, count)


if __name__ == "__main__":
    main()
