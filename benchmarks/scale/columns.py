"""The time to read ten times the columns: python -m benchmarks.scale.columns"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.ledger import Ledger
from whybox.io.tables import read_table

ROWS = 1000


def table(count):
    rng = np.random.default_rng(0)
    makers = [
        *[lambda: rng.normal(size=ROWS).round(4)] * 6,
        lambda: pd.array(rng.choice([0, 1, 2, 30, None], ROWS), "Int64"),
        lambda: rng.choice(["north", "south", "east"], ROWS),
        lambda: rng.random(ROWS) < 0.5,
        lambda: np.datetime64("2024-01-01") + rng.integers(365, size=ROWS),
    ]
    return pd.DataFrame({f"column {at}": makers[at % len(makers)]() for at in range(count)})


def measure(suffix, count):
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / f"wide.{suffix}"
        getattr(table(count), f"to_{suffix}")(path, index=False)
        start = time.process_time()
        assert read_table(path).shape == (ROWS, count)
        return {"seconds": time.process_time() - start}


def main():
    ledger = Ledger(__file__)
    for suffix in ("csv", "parquet"):
        measure(suffix, 10)  # so that no figure holds the imports
        few, many = (ledger.run([suffix, count], measure, suffix, count)["seconds"] for count in (300, 3000))
        print(f"{suffix}: {few:.2f} s and {many:.2f} s, {many / few:.1f} times")


if __name__ == "__main__":
    main()
