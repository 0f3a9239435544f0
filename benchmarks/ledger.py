"""Results as a small JSON file written after each run, so that a benchmark can resume.

The file names the commit that was measured. Once the package or the benchmark changes, its runs start anew.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pandas as pd

from whybox import WhyboxWarning
from whybox.io.atomic import replacing

ROOT = Path(__file__).parents[1]
STAMP = "measured"  # the key that is no run


def digest(folder):
    """Of the code that a benchmark's figures depend on: the package's, and that of its own folder."""
    files = [*(ROOT / "src/whybox").rglob("*.*"), *Path(folder).glob("*.py")]
    files = sorted(each for each in files if each.suffix != ".pyc" and each != Path(folder) / "tables.py")
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()[:16]


def commit():
    """With "+" if the package has changes that are not committed."""

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()

    return git("rev-parse", "--short=7", "HEAD") + "+" * bool(git("status", "--porcelain", "src"))


class Ledger:
    def __init__(self, module_file, name=None):
        self.path = Path(module_file).parent / "results" / f"{name or Path(module_file).stem}.json"
        self.path.parent.mkdir(exist_ok=True)
        self.runs = json.loads(self.path.read_text()) if self.path.exists() else {}
        code = digest(Path(module_file).parent)
        if self.runs.get(STAMP, {}).get("code") != code:
            self.runs = {STAMP: {"commit": commit(), "code": code}}

    def run(self, key, measure, *arguments):
        """The stored figures of `key`, or else those that `measure(*arguments)` returns."""
        key = " | ".join(map(str, key))
        if key not in self.runs:
            start = time.process_time()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", WhyboxWarning)
                figures = measure(*arguments) | {"cpu_seconds": time.process_time() - start}
            self.runs[key] = json.loads(
                json.dumps(figures), parse_float=lambda text: float(f"{float(text):.5g}")
            )
            lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in self.runs.items()]
            with replacing(self.path) as draft:
                draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(key, self.runs[key], file=sys.stderr, flush=True)
        return self.runs[key]


def stored(name):
    """The runs of a benchmark, such as "scm/planted", by key."""
    return {key: run for key, run in _whole(name).items() if key != STAMP}


def _whole(name):
    folder, file = name.split("/")
    return json.loads((Path(__file__).parent / folder / "results" / f"{file}.json").read_text())


def runs(name, *keys):
    """The same as a frame, with a column for each part of the key."""
    return pd.DataFrame(
        [dict(zip(keys, key.split(" | "), strict=False)) | run for key, run in stored(name).items()]
    )


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets' folders")
    return parser.parse_args().data
