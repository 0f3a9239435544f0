"""What a job on a table leaves unimported, and what still holds when an import comes late."""

import subprocess
import sys

import pytest

TABLE = """
import sys
import whybox as wb
from whybox.cli import main

X, _ = wb.samples.planted_lending(300)
X.to_csv("rows.csv", index=False)
open("risk.py", "w").write("model = lambda rows: 0.2 + 0.6 * (rows['arrears'] == 'yes')")
from risk import model

free = wb.Constraints(may_change=["arrears"])
wb.save(wb.ConceptSCM(model, constraints=free).fit(X, {"late": "arrears == 'yes'"}), "named.whybox")
given = "rows.csv", "--model", "risk.py:model"
assert main(["discover", *given, "-o", "found.whybox"]) == 0
for run in ("named.whybox", "found.whybox"):
    for verb in (["explain"], ["effects"], ["reasons", "--against", "1"]):
        assert main([*verb, run, *given, "-o", "answers"]) == 0
assert main(["recourse", "named.whybox", *given, "--to", "0", "-o", "answers"]) == 0
assert not (heavy := {"torch", "matplotlib", "causallearn", "transformers"} & set(sys.modules)), heavy


def late(rows):
    import torch

    return torch.nn.Dropout(0.5)(torch.full((len(rows),), 0.25))


assert (wb.BlackBox(late).predict_proba(X)[:, 1] == 0.25).all()
"""
PARTS = """
import re
from pathlib import Path
import whybox as wb
from whybox.tags import part_tagged

wb.load
source = "".join(each.read_text("utf-8") for each in Path(wb.__file__).parent.rglob("*.py"))
tags = re.findall(r'@stored[(]"(.+)"', source)
assert len(tags) > 50 and not (unknown := [tag for tag in tags if not part_tagged(tag)]), unknown
"""


@pytest.mark.parametrize("script", [TABLE, PARTS], ids=["tables need no torch", "every part of a run opens"])
def test_in_a_fresh_process(script, tmp_path):
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
