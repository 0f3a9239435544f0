from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from product import toys

import whybox as wb
from whybox.workflows import dask_jobs, streaming

TABLE = toys.loans(4500, 3)
TESTS = str(Path(__file__).parents[1])
DYING = """
import os, pathlib, signal
from product.toys import risk
def model(table):
    fuse = pathlib.Path(__file__).with_name("fuse")
    if len(table) > 100 and fuse.exists():
        fuse.rename(fuse.with_name("blown"))
        os.kill(os.getpid(), signal.SIGKILL)
    return risk(table)
"""


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two worker processes, on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"PYTHONPATH": TESTS}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as made:
        yield made


@pytest.fixture
def parts(tmp_path, monkeypatch):
    """Three files, one of which is long enough to be split: five partitions."""
    monkeypatch.setattr(dask_jobs, "MOST_ROWS", 1200)
    (tmp_path / "in").mkdir()
    for number, rows in enumerate((slice(0, 700), slice(700, 4000), slice(4000, None))):
        TABLE[rows].to_parquet(tmp_path / "in" / f"{number}.parquet")
    return tmp_path / "in"


@pytest.fixture
def expected(scm, parts, tmp_path):
    streaming.stream(scm, parts, tmp_path / "alone.parquet")
    return pd.read_parquet(tmp_path / "alone.parquet")


def test_an_answer_depends_on_neither_the_chunk_nor_the_order(scm, expected, tmp_path, monkeypatch):
    whole = scm.explain(TABLE[toys.FEATURES], concepts=TABLE[toys.CONCEPTS]).to_frame()
    numbers = ["before", "after", "lower", "upper", "unexplained"]
    assert_frame_equal(expected[["row", *numbers]], whole[["row", *numbers]])
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_ROWS", 2048)
    TABLE.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv")
    streaming.stream(scm, tmp_path / "shuffled.csv", tmp_path / "out.parquet", id="loan")
    shuffled = pd.read_parquet(tmp_path / "out.parquet").sort_values("loan", kind="stable", ignore_index=True)
    assert_frame_equal(shuffled.drop(columns="loan"), expected.drop(columns="row"), atol=1e-9)


def test_no_more_than_a_chunk_is_explained_at_once(scm, parts, tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_ROWS", 2048)
    sizes, what_if = [], scm.what_if
    scm.what_if = lambda X, *given, **known: sizes.append(len(X)) or what_if(X, *given, **known)
    streaming.stream(scm, parts, tmp_path / "out.csv", changes={"job": "full"})
    assert (max(sizes) <= 2048, sum(sizes)) == (True, len(TABLE))
    assert pd.read_csv(tmp_path / "out.csv")["row"].tolist() == TABLE.index.repeat(2).tolist()


def test_workers_give_the_same_rows_and_a_job_resumes(scm, parts, expected, client, tmp_path):
    out = tmp_path / "out"
    streaming.stream(scm, parts, out, scheduler=client)
    assert_frame_equal(pd.read_parquet(out), expected, atol=1e-9)
    (out / "part-00002.parquet").rename(out / f".{'a' * 32}.draft")
    (out / ".notes.draft").touch()
    kept = {each: each.stat().st_mtime_ns for each in out.glob("part-*")}
    streaming.stream(scm, parts, out, scheduler=client.scheduler.address)
    assert (len(kept), [each.name for each in out.glob(".*")]) == (4, [".notes.draft"])
    assert all(each.stat().st_mtime_ns == stamp for each, stamp in kept.items())
    assert_frame_equal(pd.read_parquet(out), expected, atol=1e-9)
    with pytest.raises(wb.WhyboxError, match="another job"):
        streaming.stream(scm, parts, out, changes={"job": "full"}, scheduler=client)


def test_bootstraps_go_to_the_workers_and_give_the_same_graph(client, whybox, tmp_path):
    TABLE[toys.CONCEPTS].to_csv(tmp_path / "t.csv", index=False)
    line = ("graph", tmp_path / "t.csv", "--n-bootstraps", 4)

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_done()
    assert whybox(*line, "--scheduler", client.scheduler.address)[:2] == whybox(*line)[:2]
    assert tasks_done() > before


def test_a_killed_worker_loses_and_doubles_no_row(scm, parts, expected, client, whybox, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    (tmp_path / "dying.py").write_text(DYING)
    (tmp_path / "fuse").touch()
    flags = ["--model", f"{tmp_path / 'dying.py'}:model", "--scheduler", client.scheduler.address]
    assert whybox("explain", tmp_path / "run.whybox", parts, *flags, "-o", tmp_path / "out").code == 0
    assert (tmp_path / "blown").exists()
    assert_frame_equal(pd.read_parquet(tmp_path / "out"), expected, atol=1e-9)
