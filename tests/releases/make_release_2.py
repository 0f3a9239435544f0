"""How the files in release-2/ were made. They stand for users' files and programs, so are never made again.

Run as `python -m releases.make_release_2`, with tests/ and the source of commit 83149cc on the path. It
writes only the files that are missing.
"""

import gzip
import json

from releases import frozen
from releases.answers import load
from releases.make_format_1 import coarsen, finder, scm
from releases.release_2 import CASES, FOLDER, all_answers, applicants, default_risk, json_keys, rate

import whybox as wb
from whybox import storage

RULES = {
    "arrears": "records == 'yes'",
    "large loan": wb.Concept("share > 0.8", change=["amount"], reason="The loan is large for the price"),
    "tenant": "rents == 1",
    "finances": wb.Concept(change=["income", "assets"]),
}
CONSTRAINTS = wb.Constraints(
    derived={"share": "amount / price"},
    require=["amount <= price"],
    one_hot=[["owns", "rents"]],
    fixed=["age", "records"],
    only_up=["income"],
    only_down=["amount"],
)
RISK, TABLE = wb.BlackBox(default_risk, classes=["good", "bad"]), applicants(400, 0)


def labels():
    X, given = frozen.orders(600, 0)
    box = wb.BlackBox(frozen.fraud, classes=["fine", "fraud"])
    return scm(box, [("size", "rushed")], context=["age"], threshold=0.4).fit(X, [given, "member"])


FITS = {
    "rules": lambda: scm(RISK, [("tenant", "finances")], constraints=CONSTRAINTS).fit(TABLE, RULES),
    "labels": labels,
    "mined": lambda: finder(RISK, 4, constraints=CONSTRAINTS).fit(TABLE),
    "quantity": lambda: scm(wb.BlackBox(rate, output_kind="quantity"), [], threshold=8.0).fit(TABLE, RULES),
    "images": lambda: finder(frozen.read_strokes, steps=250).fit(frozen.strokes(400, 0)[0]),
}


def write(name, path):
    wb.save(FITS[name](), path)
    if name == "images":
        run = storage.read_run(path)
        coarsen(run.state["fit"], 1 / 16)
        storage.write_run(path, run)


def record(name, path):
    explainer, alone = (load(path, CASES[name], with_model) for with_model in (True, False))
    found = all_answers(name, explainer, True) | all_answers(name, alone, False)
    return found | {"keys": json_keys(name, explainer)}


def keep(name, make, *arguments):
    if not (path := FOLDER / f"{name}.json.gz").exists():
        path.write_bytes(gzip.compress(json.dumps(make(*arguments)).encode(), mtime=0))


if __name__ == "__main__":
    for name in FITS:
        if not (run := FOLDER / f"{name}.whybox").exists():
            write(name, run)
        keep(name, record, name, run)
