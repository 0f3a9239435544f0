"""No route writes over what it reads, and an output stays the kind of file that it was."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from product import toys

import whybox as wb
from whybox.blackbox import open_model
from whybox.workflows.streaming import stream

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs modes, links, pipes and signals")
FIT = "--scores risk --concepts job"


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file() and each.suffix != ".pyc"}


@pytest.fixture
def here(scm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    wb.save(scm, "run.whybox")
    table = toys.loans(5, 0)
    table.to_csv("t.csv")
    table.to_csv("labels.html")
    for folder in ("parts", "linked"):
        (tmp_path / folder).mkdir()
        table.to_parquet(f"{folder}/0.parquet")
    (tmp_path / "parts/more").symlink_to(tmp_path / "linked")
    (tmp_path / "soft.csv").symlink_to("t.csv")
    (tmp_path / "hard.csv").hardlink_to("t.csv")
    (tmp_path / "lender.py").write_text("from product.toys import risk\n")
    yield tmp_path
    sys.modules.pop("lender", None)


@pytest.mark.parametrize(
    "line",
    [
        "explain run.whybox t.csv -o soft.csv",
        "explain run.whybox soft.csv -o hard.csv",
        "explain run.whybox t.csv -o run.whybox --format csv",
        "explain run.whybox parts -o parts/out.csv",
        "explain run.whybox parts -o linked/out.parquet",
        "explain run.whybox parts -o linked/out --scheduler unused",
        "what-if run.whybox t.csv --set job=full --model lender:risk -o lender.py --format csv",
        "audit run.whybox t.csv --model lender.py:risk -o lender.py --format text",
        "report run.whybox t.csv --id loan --labels labels.html -o labels.html",
        "graph parts --concepts job,stretched -o parts/graph.csv",
        f"distill t.csv {FIT} --id loan --labels labels.html -o labels.whybox",
        f"distill t.csv {FIT} --model lender:risk -o lender.py",
        "discover linked --model lender.py:risk -o linked/run.whybox",
    ],
)
def test_no_command_writes_over_or_into_its_input(here, whybox, line):
    before, done = contents(here), whybox(*line.split())
    assert done.code == 2
    assert any(words in done.err for words in ("also an input", "inside the input", "the model's file"))
    assert contents(here) == before


def test_nor_does_the_library(here, scm):
    import lightgbm

    table = toys.loans(50, 0)
    rows = lightgbm.Dataset(table[["debt"]], table["in_arrears"])
    lightgbm.train({"objective": "binary", "verbose": -1}, rows, 1).save_model("model.txt")
    open_model("model.txt")
    before = contents(here)
    with pytest.raises(wb.WhyboxError, match="also an input"):
        stream(scm, "t.csv", "hard.csv")
    with pytest.raises(wb.WhyboxError, match="the model's file"):
        stream(scm, "t.csv", "model.txt")
    with pytest.raises(wb.WhyboxError, match="the model's file"):
        wb.save(scm, "model.txt")
    assert contents(here) == before


def test_a_replaced_file_keeps_its_mode_and_its_link(here, whybox):
    (here / "run.whybox").chmod(0o640)
    (here / "latest").symlink_to("run.whybox")
    assert whybox("rename", "latest", "job=work").code == 0
    assert "work" in wb.load("run.whybox").concept_names_
    assert (stat.S_IMODE((here / "run.whybox").stat().st_mode), (here / "latest").is_symlink()) == (
        0o640,
        True,
    )


@pytest.mark.parametrize(
    "line",
    [
        "explain run.whybox t.csv --format csv",
        "explain run.whybox t.csv --format parquet",
        "rename run.whybox job=work",
    ],
)
def test_a_pipe_gets_the_bytes_and_stays_a_pipe(here, whybox, line):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool, os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        with (here / "pipe").open("wb"):  # so that the reader waits for the command, and no longer
            received = pool.submit(pipe.read)
            assert whybox(*line.split(), "-o", "pipe").code == 0
        assert whybox(*line.split(), "-o", "plain").code == 0
        assert (received.result(), (here / "pipe").is_fifo()) == ((here / "plain").read_bytes(), True)


def test_an_open_descriptor_is_appended_to(here, whybox):
    (here / "log").write_text("earlier\n")
    with (here / "log").open("a") as log:
        assert whybox("explain", "run.whybox", "t.csv", "-o", f"/dev/fd/{log.fileno()}").code == 0
    assert (here / "log").read_text() == "earlier\n" + whybox("explain", "run.whybox", "t.csv").out


def test_sigterm_leaves_no_scratch_file(tmp_path):
    script = """
import signal, sys
from whybox.io.atomic import replacing
from whybox.io.atomic import scratch_folder
with scratch_folder() as folder, replacing("out") as draft:
    (folder / "cells").write_text("private")
    draft.write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""
    (tmp_path / "out").write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert done.returncode == -signal.SIGTERM
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "earlier")]
