"""Runs the manual's `python` and `sh` blocks, each page in an empty folder."""

import json
import pkgutil
import re
import shlex
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
import typer
from scipy.special import expit

import whybox as wb
from whybox.cli import app
from whybox.concepts.switches.recipe import RECIPES

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = {  # and a file that the page's last block writes
    "tutorial-images.md": "digits.html",
    "tutorial-tables.md": "explained.csv",
    "tutorial-lending.md": "letter.txt",
    "files.md": "what-if.csv",
    "reports.md": "cases.png",
    "scale.md": "without-a.csv",
}


def run_page(name, whybox):
    names = {}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", (DOCS / name).read_text(), re.S | re.M):
        if language == "python":
            exec(compile(code, name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            done = whybox(*arguments)
            assert (program, done.code) == ("whybox", 0), done.out + done.err
    return names


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_code_runs(name, whybox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(RECIPES, "default", replace(RECIPES["default"], steps=120))
    run_page(name, whybox)
    assert (tmp_path / PAGES[name]).stat().st_size > 0


def test_the_model_behind_an_api_is_asked_in_batches_and_counted(whybox, monkeypatch):
    sizes = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            rows = pd.DataFrame(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            sizes.append(len(rows))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"probabilities": expit(rows.mean(axis=1) * 5).tolist()}).encode())

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MODEL_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            names = run_page("models.md", whybox)
        finally:
            server.shutdown()
    assert (max(sizes), sum(sizes)) == (500, names["scm"].blackbox_.queries)


def test_the_reference_has_every_public_name_and_flag():
    text = (DOCS / "interface.md").read_text()
    commands = typer.main.get_command(app).commands
    flags = {
        (each.secondary_opts or each.opts)[0] for command in commands.values() for each in command.params
    }
    wanted = [*(f"wb.{name}" for name in wb.__all__), *(f"whybox {name}" for name in commands)]
    wanted += [flag for flag in flags if flag.startswith("--")]
    assert [each for each in wanted if not re.search(rf"{re.escape(each)}(?![\w-])", text)] == []


def test_every_name_and_flag_in_the_manual_exists():
    text = "\n".join(page.read_text() for page in [*DOCS.glob("*.md"), ROOT / "README.md"])
    names = set(re.findall(r"(?<![\w./-])(?:wb|whybox)((?:\.\w+)+)", text))
    assert ".propose" in names
    for name in names:
        pkgutil.resolve_name(f"whybox{name}")
    commands = typer.main.get_command(app).commands.values()
    flags = {
        flag for command in commands for each in command.params for flag in each.opts + each.secondary_opts
    }
    assert set(re.findall(r"`(--[a-z-]+)", text)) <= flags | {"--help"}


def test_links_between_pages_lead_somewhere():
    pages = [*DOCS.glob("*.md"), *ROOT.glob("*.md")]
    links = [(page, to) for page in pages for to in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
