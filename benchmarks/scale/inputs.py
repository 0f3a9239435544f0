"""A run, and tables of any length, from the planted world "confounded"."""

import numpy as np
from pyarrow import csv, parquet

import whybox as wb
from whybox.io.writing import write_parquet

BLOCK = 50_000


def prepare(folder):
    """Writes run.whybox, and returns the world."""
    world = wb.samples.planted("confounded", n_rows=10_000, n_test=BLOCK, random_state=0)
    scm = wb.ConceptSCM(world.model, world.graph, random_state=0).fit(world.X, world.concepts)
    wb.save(scm, folder / "run.whybox")
    return world


def write_rows(world, count, path):
    """The world's test rows again and again, with a little fresh noise, so that no two are equal."""
    rng = np.random.default_rng(0)
    blocks = (
        (world.X_test + rng.normal(0, 0.01, world.X_test.shape))
        .round(4)
        .assign(id=np.arange(start, start + BLOCK), score=world.scores_test[:, 1].round(6))
        for start in range(0, count, BLOCK)
    )
    write_parquet(blocks, path.with_suffix(".parquet"))
    if path.suffix == ".csv":
        table = parquet.ParquetFile(path.with_suffix(".parquet"))
        with csv.CSVWriter(path, table.schema_arrow) as writer:
            for batch in table.iter_batches():
                writer.write(batch)
    return path
