"""Fit and ask by every route, and compare `before` and the decision with the model's own.

python -m benchmarks.models.agreement
"""

import io
import tempfile
import zlib
from contextlib import redirect_stderr, redirect_stdout
from functools import lru_cache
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

ASKED = 40  # rows
RUN = "run.whybox"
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
FORMATS = [*FRAMES, *FILES]
COMBINATIONS = [
    (family, form, format, awkward)
    for awkward in AWKWARD
    for family, (_, forms) in FAMILIES.items()
    for form in forms
    for format in FORMATS
]


def measure(family, form, format, awkward):
    """The largest gap between probabilities, and the number of other decisions; or else the refusal."""
    try:
        own, folder, at, first = fitted(family, form, awkward)
        # These rows come in another order, with their columns reversed and one more.
        later = own.X.iloc[at, ::-1].assign(note="x").reset_index(drop=True)
        before, decisions = (in_python if format in FRAMES else in_files)(
            Path(folder.name) / form, format, later
        )
    except wb.WhyboxError as error:
        return {"refused": str(error).replace(tempfile.gettempdir(), "")}
    gap = float(np.abs(before - own.probabilities[at]).max())
    return {
        "fitted_on": first,
        "gap": gap,
        "other_decisions": int((np.asarray(decisions) != own.decisions[at]).sum()),
    }


@lru_cache(1)
def fitted(family, form, awkward):
    """A saved model and, beside it, a run that was fitted on a table in a format drawn by lot."""
    rng = np.random.default_rng(zlib.crc32(f"{family} {form} {awkward}".encode()))
    X, concept, y = table(awkward, int(rng.integers(2, 4)), rng)
    (train, forms), folder, format = FAMILIES[family], tempfile.TemporaryDirectory(), str(rng.choice(FORMATS))
    own, (path, first, run) = train(X, y), (Path(folder.name) / name for name in (form, f"1.{format}", RUN))
    forms[form](own.model, own.X, path)
    if format in FRAMES:
        scm = wb.ConceptSCM(open_model(path, trust=True), [], n_bootstraps=3, random_state=0)
        wb.save(scm.fit(FRAMES[format](own.X), concept), run)
    else:
        FILES[format](own.X.join(concept), first)
        command("distill", first, "--model", path, "--trust", "--concepts", "stretched", "-o", run)
    return own, folder, rng.permutation(len(X))[:ASKED], format


def in_python(path, format, later):
    scm, later = wb.load(path.with_name(RUN), open_model(path, trust=True)), FRAMES[format](later)
    return scm.what_if(later, {"stretched": 1}).before, [each.decision for each in scm.explain(later)]


def in_files(path, format, later):
    second, out = path.with_name(f"2.{format}"), path.with_name("out.csv")
    FILES[format](later, second)
    given = path.with_name(RUN), second, "--model", path, "--trust", "-o", out
    command("what-if", *given, "--set", "stretched=1")
    before = pd.read_csv(out)["before"].to_numpy().reshape(len(later), -1)
    command("explain", *given)
    return before, pd.read_csv(out).groupby("row", sort=False)["decision"].first()


def command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        code = main(list(map(str, arguments)))
    if code:
        raise wb.WhyboxError(said.getvalue().rpartition("error:")[2].strip())


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for combination in COMBINATIONS:
        ledger.run(combination, measure, *combination)
