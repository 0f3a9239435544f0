"""The manual's examples run, and its names, flags and links exist."""

import pkgutil
import re
import sys
from dataclasses import replace
from pathlib import Path

import lightgbm
import pandas as pd
import pytest
import typer
from criteria import CODES
from discovery.test_parts import colours
from manual import BLOCK, DOCS, ROOT, run_page
from PIL import Image
from product import pages, toys

import whybox as wb
from whybox.cli import app
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.switches.recipe import RECIPES

TEXTS = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *DOCS.glob("*.md")]}
NETWORK = """
import numpy as np
from product.pages import stars as sentiment
def classifier(photos):
    return 0.01 + 0.98 * ((photos[..., 0] > 0.8) & (photos[..., 2] < 0.2)).any(axis=(1, 2))
def network(images):
    assert images.max() <= 1
    return 1 / (1 + np.exp(5 - 10 * images[:, 1:3, 4:11].mean(axis=(1, 2))))
"""


def loans():
    X, decision = wb.samples.planted_lending(400)
    X.rename_axis("applicant").to_csv("loans.csv")
    X = X.astype(dict.fromkeys(["home", "job", "arrears"], "category"))
    trees = lightgbm.LGBMClassifier(num_leaves=4, n_estimators=15, verbose=-1)
    trees.fit(X, decision).booster_.save_model("loans.txt")


def images():
    Path("model.py").write_text(NETWORK)
    Path("images").mkdir()
    for number, image in enumerate(toys.bars(120, 0)):
        Image.fromarray(image).save(f"images/{number}.png")


def photographs():
    Path("photos").mkdir()
    for number, image in enumerate(pages.squares(48, 0)):
        Image.fromarray(image).save(f"photos/{number}.png")


def reviews():
    pd.DataFrame({"review": pages.reviews(100, 0)[0]}).to_csv("reviews.csv", index=False)


def labelled():
    Path("model.py").write_text(NETWORK)
    texts, labels = pages.reviews(100, 0)
    labels.assign(review=texts).to_csv("labelled.csv", index=False)


def retrained():
    loans()
    Path("retrained.txt").write_text(Path("loans.txt").read_text())
    Path("loans.toml").write_text('[concepts]\n"new in the job" = "years < 3"\n')


def outcomes():
    X, decision = wb.samples.planted_lending(200, random_state=1)
    X.assign(decision=decision).to_csv("outcomes.csv", index=False)


def offline(whybox):
    """The command line, with small encoders in place of the pretrained ones."""
    encoders = {"photos/": "colours", "reviews.csv": "hashed"}

    def run(*line):
        return whybox(*line, *(f"--encoder=product.pages:{encoders[e]}" for e in line if e in encoders))

    return run


def log():
    table = toys.loans(300, 0).rename(columns={"loan": "claim"})
    table[["claim", *toys.FEATURES, "risk"]].to_csv("log.csv", index=False)
    table[["claim", "stretched"]][:200].to_csv("labels.csv", index=False)


PAGES = {  # what makes the reader's own files, and a file that the page's last block writes
    "why.md": ([loans], "why.json"),
    "start.md": ([loans, photographs, images, reviews, log], "what-if.csv"),
    "comparing.md": ([retrained], "groups.html"),
    "validating.md": ([retrained, outcomes], "training.csv"),
    "tables.md": ([], None),
    "families.md": ([], "responses.png"),
    "advice.md": ([loans], "recourse.json"),
    "images.md": ([], "concepts.png"),
    "photographs.md": ([], "photos.whybox"),
    "text-discovery.md": ([], "phrases.whybox"),
    "reports.md": ([], "effects.png"),
    "text.md": ([labelled], "praised.csv"),
    "concepts.md": ([], "countries.html"),
    "text-editors.md": ([], "visits.whybox"),
    "language-models.md": ([], "answers/whybox-answers.sqlite"),
}
RUN_ELSEWHERE = {"README.md"}


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_code_runs(name, whybox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(RECIPES, "default", replace(RECIPES["default"], steps=120, batch=48))
    monkeypatch.setattr("whybox.supervised.ensemble.STEPS", 20)
    monkeypatch.setattr("whybox.domains.image.parts.proposing.QUERIES", 300)
    # The image-text model is slow, and test_part_names.py asks the real one.
    monkeypatch.setattr(
        "whybox.domains.image.parts.naming._best_word", lambda _, shown, words: (words[0], 0.5)
    )
    monkeypatch.setattr(Encoder, "_function", lambda _, photos: colours(photos.for_model()))
    makers, written = PAGES[name]
    for make in makers:
        make()
    names = run_page(name, offline(whybox))
    assert Path(written).stat().st_size > 0 if written else len(names["scm"].rules_) == 4


def test_the_readmes_first_example_names_the_word_that_decides(whybox, capsys):
    run_page("README.md", whybox)
    assert re.search(r"^POSITIVE .* because of “superb”: without it, NEGATIVE", capsys.readouterr().out, re.M)


def test_every_example_is_on_a_page_that_is_run():
    blocks = [(page.name, *block) for page, text in TEXTS.items() for block in BLOCK.findall(text)]
    assert {name for name, language, _ in blocks if language != "text"} == {*PAGES, *RUN_ELSEWHERE}
    shown = [code for _, language, code in blocks if language == "text"]
    assert [code for code in shown if re.search(r"^(whybox|import) |\bwb\.", code, re.M)] == []


def test_the_manual_is_short():
    assert sum(len(text.split()) for text in TEXTS.values()) < 18_000


def test_the_reference_has_every_public_name_and_flag():
    text = TEXTS[DOCS / "interface.md"]
    commands = typer.main.get_command(app).commands
    flags = {
        (each.secondary_opts or each.opts)[0] for command in commands.values() for each in command.params
    }
    wanted = [*(f"wb.{name}" for name in wb.__all__), *(f"whybox {name}" for name in commands)]
    wanted += [flag for flag in flags if flag.startswith("--")]
    assert [each for each in wanted if not re.search(rf"{re.escape(each)}(?![\w-])", text)] == []


def test_every_name_and_flag_in_the_manual_exists():
    text = "\n".join(TEXTS.values())
    names = set(re.findall(r"(?<![\w./-])(?:wb|whybox)((?:\.\w+)+)", text))
    assert ".propose" in names
    for name in names:
        pkgutil.resolve_name(f"whybox{name}")
    commands = typer.main.get_command(app).commands.values()
    flags = {
        flag for command in commands for each in command.params for flag in each.opts + each.secondary_opts
    }
    assert set(re.findall(r"`(--[a-z-]+)", text)) <= flags | {"--help"}


def test_the_audits_page_has_every_code():
    assert {"no-model", "speckle", "edits-stray"} < CODES
    assert [each for each in CODES if f"`{each}`" not in TEXTS[DOCS / "audit.md"]] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / to if to else page, anchor)
        for page in [*TEXTS, ROOT / "CONTRIBUTING.md"]
        for to, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    ]
    for source in [*ROOT.glob("src/**/*.py"), *ROOT.glob("src/**/*.html"), *ROOT.glob("benchmarks/*/*.py")]:
        links += [
            (ROOT / to, "") for to in re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8"))
        ]
    assert len(links) > 30
    assert [(to, at) for to, at in links if not to.exists() or (at and at not in anchors(to))] == []
