"""Runs of each kind with their models and data, as files; and `whybox serve` on them, on loopback."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import joblib
import pandas as pd
from PIL import Image

import whybox as wb
from benchmarks.banking.tasks import tfidf
from benchmarks.speed.ratios import fitted, world
from whybox.samples.photos import WatermarkReader, planted_photos

KINDS = ("adult", "reviews", "photographs")


class Served(NamedTuple):
    explainer: Any
    model: Any
    X: Any  # the server's data, which the fit has not seen
    port: int
    token: str
    process: int


@cache
def discovered(name, data):
    """A discovery, its model, and other inputs."""
    if name == "reviews":
        train, test = (pd.read_csv(data / f"cebab/{each}.csv.gz") for each in ("train_exclusive", "test"))
        model = tfidf(train.text, train.stars.gt(3).map({False: "poor", True: "good"}))
        return (
            wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(train.text[:400]),
            model,
            test.text[:200],
        )
    if name == "photographs":
        model, images = WatermarkReader(), planted_photos(100).images
        finder = wb.ConceptDiscovery(model, recipe="photos", verbose=False, random_state=0)
        return finder.fit(images[20:]), model, images[:20]
    train, test, model, rules = world(name, data)
    return fitted("discovered", train, model, rules), model, test.reset_index(drop=True)


def written(folder, explainer, model, X):
    """The command's arguments."""
    wb.save(explainer, folder / "run.whybox")
    joblib.dump(model, folder / "model.joblib")
    if isinstance(X, pd.DataFrame | pd.Series):
        pd.DataFrame(X).to_parquet(data := folder / "data.parquet")
    else:
        (data := folder / "data").mkdir()
        for at, each in enumerate(X):
            Image.fromarray(each).save(data / f"{at:02}.png")
    text = ["--text", X.name] if isinstance(X, pd.Series) else []
    return [folder / "run.whybox", data, "--model", folder / "model.joblib", "--trust", *text]


@contextmanager
def served(name, data):
    token, made = secrets.token_hex(), discovered(name, data)
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "whybox", "serve", *written(Path(folder), *made), "--port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"WHYBOX_TOKEN": token}
        ) as server:
            try:
                port = int(server.stdout.readline().split(b":")[2].split(b"/")[0])
                yield Served(*made, port, token, server.pid)
            finally:
                server.terminate()
