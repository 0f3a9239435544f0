"""No command replaces or deletes a user's work, and none pays twice for an interrupted fit."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from product import toys

import whybox as wb
from whybox.domains.image.saving import write_changed
from whybox.io import seals

MODEL = f"--model {__name__}:model"
DISCOVER = f"discover t.csv {MODEL} --max-queries 3000 -o"
DISTILL = f"distill t.csv {MODEL} --concepts c.toml -o"
SERVICE = SimpleNamespace(rows=0, lasts=np.inf)


def model(rows):
    if SERVICE.rows > SERVICE.lasts:
        raise ConnectionError("the service went away")
    SERVICE.rows += len(rows)
    return 0.2 + 0.6 * (rows["debt"] > 0).to_numpy()


def contents():
    return {each.name: each.read_bytes() for each in Path().iterdir() if each.is_file()}


@pytest.fixture
def run(whybox, tmp_path, monkeypatch):
    """A command. The report's figures, which take most of the time, are left out."""

    def write_report(explainer, rows_held, page, format, **options):
        page.write_text(seals.sealed("<html></html>", seals.HTML))

    monkeypatch.setattr("whybox.workflows.runs.write_report", write_report)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["debt", "age"]).to_csv(
        "t.csv", index=False
    )
    Path("c.toml").write_text('[concepts]\nowes = "debt > 0"')

    def run(line, lasts=np.inf):
        SERVICE.rows, SERVICE.lasts = 0, lasts
        return whybox(*line.split())

    return run


def refuses(run, line, name):
    before, done = contents(), run(line)
    return (done.code, name in done.err, SERVICE.rows, contents()) == (2, True, 0, before)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *((each, name) for each in (DISCOVER, DISTILL) for name in ("r.html", "r.whybox.checkpoint")),
        (DISCOVER, "r.toml"),
        (DISTILL, "r.whybox.checkpoint-journal"),
    ],
)
def test_a_users_file_in_the_way_stops_a_fit_before_it_is_paid_for(run, line, name):
    Path(name).write_text('[concepts]\nc0 = "age > 1"\n')
    assert refuses(run, f"{line} r.whybox", name)


def test_a_second_discovery_replaces_only_what_is_unchanged(run):
    line = f"{DISCOVER} r.whybox"
    Path("r.whybox.checkpoint.txt").write_text("notes")
    assert run(line).code == run(line).code == 0
    first = contents()
    assert set(first) == {"t.csv", "c.toml", "r.whybox", "r.html", "r.toml", "r.whybox.checkpoint.txt"}
    for name, edited in [
        ("r.toml", first["r.toml"].replace(b"debt", b"age")),
        ("r.toml", first["r.toml"] + b"# agreed\n"),
        ("r.html", first["r.html"].replace(b"<html>", b"<html>Draft")),
    ]:
        Path(name).write_bytes(edited)
        assert refuses(run, line, name)
        assert name == "r.html" or refuses(run, f"{DISCOVER} r.toml", name)
        Path(name).write_bytes(first[name])
    assert run("rename r.whybox c0=owes").code == 0
    assert refuses(run, line, "'owes'")


@pytest.mark.parametrize("line", [DISCOVER, DISTILL])
def test_a_command_resumes_when_it_is_run_again(run, line):
    line += " r.whybox --batch-size 50"
    assert run(line).code == 0
    whole, unbroken = SERVICE.rows, contents()
    assert run(line, lasts=whole / 2).code == 2
    paid = SERVICE.rows
    assert run(line).code == 0
    assert (SERVICE.rows <= whole - paid + 2 * paid**0.5, contents()) == (True, unbroken)


def test_a_demo_replaces_only_its_own_unchanged_files(run, monkeypatch):
    def demo(folder):
        (folder / "lending.toml").write_text(str(len(runs)))
        runs.append(folder)

    runs = []
    monkeypatch.setattr("whybox.workflows.demos.lending.run", demo)
    assert run("demo lending -o .").code == run("demo lending -o .").code == 0
    Path("lending.toml").write_text("mine")
    assert refuses(run, "demo lending -o .", "lending.toml")


def test_an_edited_image_replaces_no_other_file(tmp_path):
    real, edited = (SimpleNamespace(index=["a.png"], pixels=np.full((1, 1, 4, 4), each)) for each in (0, 1))
    write_changed(real, edited, tmp_path)
    write_changed(real, edited, tmp_path)
    Image.fromarray(toys.bars(1, 0)[0]).save(tmp_path / "a.png")
    mine = (tmp_path / "a.png").read_bytes()
    with pytest.raises(wb.WhyboxError, match="would replace"):
        write_changed(real, edited, tmp_path)
    assert (tmp_path / "a.png").read_bytes() == mine
