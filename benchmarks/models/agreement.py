"""Fit and ask by every route, and compare `before` and the decision with the model's own.

python -m benchmarks.models.agreement
"""

import io
import tempfile
import zlib
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyarrow

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.models.families import AWKWARD, FAMILIES, table
from whybox.blackbox import open_model
from whybox.cli import main

TOLERANCE = 1e-5
ASKED = 40  # rows
FRAMES = {
    "pandas": lambda frame: frame,
    "Polars": polars.from_pandas,
    "Arrow": pyarrow.Table.from_pandas,
    "pandas with Arrow dtypes": lambda frame: pyarrow.Table.from_pandas(frame).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
}
FILES = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
COMBINATIONS = [
    (family, form, format, awkward)
    for awkward in AWKWARD
    for family, (_, forms) in FAMILIES.items()
    for form in forms
    for format in (*FRAMES, *FILES)
]


def measure(family, form, format, awkward):
    """The largest gap between probabilities, and the number of other decisions; or else the refusal."""
    rng = np.random.default_rng(zlib.crc32(f"{family} {form} {format} {awkward}".encode()))
    X, concept, y = table(awkward, int(rng.integers(2, 4)), rng)
    train, forms = FAMILIES[family]
    own = train(X, y)
    # Later rows come in another order, with their columns reversed and one more.
    at = rng.permutation(len(X))[:ASKED]
    later = own.X.iloc[at, ::-1].assign(note="x").reset_index(drop=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / form
        forms[form](own.model, own.X, path)
        try:
            before, decisions = (in_python if format in FRAMES else in_files)(
                path, format, own.X, concept, later
            )
        except wb.WhyboxError as error:
            return {"refused": str(error).replace(folder, "")}
    gap = float(np.abs(before - own.probabilities[at]).max())
    return {"gap": gap, "other_decisions": int((np.asarray(decisions) != own.decisions[at]).sum())}


def in_python(path, format, X, concept, later):
    """Fit, save, load and ask."""
    model, run, later = open_model(path, trust=True), path.with_name("run.whybox"), FRAMES[format](later)
    wb.save(wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0).fit(FRAMES[format](X), concept), run)
    scm = wb.load(run, model)
    return scm.what_if(later, {"stretched": 1}).before, [each.decision for each in scm.explain(later)]


def in_files(path, format, X, concept, later):
    first, second, run, out = (
        path.with_name(name) for name in (f"1.{format}", f"2.{format}", "run.whybox", "out.csv")
    )
    FILES[format](X.join(concept), first)
    FILES[format](later, second)
    model = "--model", path, "--trust"
    command("distill", first, *model, "--concepts", "stretched", "-o", run)
    command("what-if", run, second, *model, "--set", "stretched=1", "-o", out)
    before = pd.read_csv(out)["before"].to_numpy().reshape(len(later), -1)
    command("explain", run, second, *model, "-o", out)
    return before, pd.read_csv(out).groupby("row", sort=False)["decision"].first()


def command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        code = main(list(map(str, arguments)))
    if code:
        raise wb.WhyboxError(said.getvalue().rpartition("error:")[2].strip())


def holds(figures):
    return figures.get("gap", np.inf) <= TOLERANCE and not figures["other_decisions"]


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for combination in COMBINATIONS:
        ledger.run(combination, measure, *combination)
