"""Measure every figure of the README and the manual anew, and write them into the pages.

A run that was measured on the same code is not repeated, so an interrupted call resumes.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(__file__).with_name("cache")
# Each line runs in one process, and its steps in turn. The longest come first.
TOGETHER = [
    "photos.removals {data}; photos.shortcuts {data}; photos.alarms {data}; photos.cases {data}",
    "photos.cost {data}",
    "cebab.counterfactuals {data} {cache}/cebab; cebab.speed {data} {cache}/cebab",
    "why.photos {data} {cache}/why; why.texts {data} {cache}/why; why.pairs {data} {cache}/why",
    "validation.blame {data}; validation.cures {data}; validation.shifts {data}; validation.gate",
    "scm.planted",
    "judges.position {data}; noisy.judge; noisy.replayed {data}",
    "discovery.quality {data}",
    "replay.real {data}",
    "discovery.planted",
    "wordlists.blind {data}",
    "discovery.harder {data}",
    "concepts.countries {data}; concepts.planted {data}",
    "scale.memory",
    "reports.demos {cache}/demos; readme.answers {cache}/demos",
    "banking.removals {data}; banking.planted {data}",
    "tabular.edits {data}; tabular.advice {data}; tabular.recourse {data}",
    "tabular.mining {data}; tabular.impossible {data}",
    "advice.reasons {data}",
    "scm.alerts; scm.audits; scm.networks {data}; scm.reports {data}; scm.rules {data}",
    "speed.growth; speed.graphs; speed.learning; speed.images {data}; scale.columns",
    "wordlists.long_texts {data}",
    "serving.generated {data}; serving.page {data}",
    "models.agreement",
    "replay.demos",
    "comparison.planted",
    "discovery.many_classes",
]
# A second process would slow these.
ALONE = ["speed.peers", "speed.ratios {data}", "serving.clients {data}", "scale.workers", "judges.service"]
PAPERS = [
    "binary_concepts.full {data}",
    "binary_concepts.ablations {data}; binary_concepts.baselines {data}",
    "binary_concepts.steps {data}",
    "diconstruct.slides {data}; diconstruct.tuning",
]


def run(line, data):
    """The names of the steps that failed. Each writes its log into the cache."""
    failed = []
    for step in line.split("; "):
        (name, *arguments), start = step.split(), time.monotonic()
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        command += [each.format(data=data, cache=CACHE) for each in arguments]
        with (CACHE / f"{name}.log").open("w") as log:
            code = subprocess.call(command, stdout=log, stderr=log, env=os.environ | {"OMP_NUM_THREADS": "1"})
        print(f"{name}: {'failed after' if code else 'took'} {time.monotonic() - start:.0f} s", flush=True)
        failed += [name] * bool(code)
    return failed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets' folders")
    parser.add_argument("--papers", action="store_true", help="also reproduce the papers, which takes hours")
    parser.add_argument("--jobs", type=int, default=2, help="how many benchmarks run at once")
    asked = parser.parse_args()
    CACHE.mkdir(exist_ok=True)
    with ThreadPoolExecutor(asked.jobs) as pool:
        failed = [*pool.map(lambda line: run(line, asked.data), PAPERS * asked.papers + TOGETHER)]
    failed = [name for names in (*failed, *(run(line, asked.data) for line in ALONE)) for name in names]
    if failed:
        sys.exit(f"No figure was written, since these failed: {', '.join(failed)}. See the logs in {CACHE}.")
    subprocess.run([sys.executable, "-m", "benchmarks.tables"], check=True)


if __name__ == "__main__":
    main()
