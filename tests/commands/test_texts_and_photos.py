"""Texts and photographs through the command line, as a stream, and on a cluster."""

import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal
from PIL import Image
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.cli import main
from whybox.domains.image.parts.parts import Parts
from whybox.io.column_types import TableOptions
from whybox.io.roles import Roles
from whybox.io.tables import open_table
from whybox.samples import planted_reviews
from whybox.workflows import dask_jobs, streaming

AWKWARD = [
    "NA",
    "007",
    "",
    " padded ",
    "two\nlines",
    "two\r\nlines",
    "=1+1",
    'a "quote", a; b',
    "1.50",
    "null",
]


def named(model, encoder):
    return "--model", f"{__name__}:{model.__name__}", "--encoder", f"{__name__}:{encoder.__name__}"


def grumpy(texts):
    return expit([4.0 * ("my phone" in each) + 3 * ("rude" in each) - 2 for each in texts])


def grumpy_table(table):
    return grumpy(table["review"]) * np.where(table["stars"] < 3, 1, 0.5)


def letters(texts):
    return HashingVectorizer(analyzer="char_wb", ngram_range=(3, 3), n_features=128).transform(texts)


def spotter(images):
    red = (images[..., 0] > 200) & (images[..., 1] < 70)
    return expit(red.sum(axis=(1, 2)) / 5 - 3)


def colours(images):
    patches = np.asarray(images).reshape(len(images), 16, 2, 16, 2, 3).mean(axis=(2, 4)) / 128 - 1
    return np.concatenate([patches, np.ones_like(patches[..., :1])], axis=-1)


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("reviews"), planted_reviews(400)
    table = pd.DataFrame({"id": [f"{at:04}" for at in range(400)], "review": made.texts})
    table["truth"], table["stars"] = table.review.str.contains("rude").astype(int), np.arange(400) % 5
    table = pd.concat([table, made.concepts], axis=1)
    table.to_csv(folder / "t.csv", index=False)
    line = ["discover", folder / "t.csv", "--text", "review", "--id", "id", "--labels", "truth"]
    assert main([*map(str, line), *named(grumpy, letters), "-o", str(folder / "run.whybox")]) == 0
    return folder, table


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Green or blue pictures, some with a red spot. The folders are wrong for every fifth of those."""
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for at in range(90):
        image = (rng.normal(0, 5, (32, 32, 3)) + [[60, 150, 60], [60, 90, 170]][at % 2]).astype(np.uint8)
        top, left = rng.integers(0, 24, 2)
        image[top : top + 8 * (at % 3 == 0), left : left + 8] = (250, 20, 20)
        for part in ["all", "few"][: 1 + (at < 24)]:
            path = folder / part / ("spot" if at % 3 == 0 and at % 5 else "plain") / f"{at}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(path)
    line = ["discover", str(folder / "all"), "--recipe", "photos", "--classes", "plain,spot", "--no-rows"]
    assert main([*line, "--n-concepts", "1", *named(spotter, colours), "-o", str(folder / "run.whybox")]) == 0
    return folder


@pytest.fixture(scope="module")
def client():
    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None) as made:
        yield made


@pytest.mark.parametrize("ending", ["\n", "\r\n", "parquet"])
@pytest.mark.parametrize("alone", [False, True])
def test_texts_are_read_to_the_character(ending, alone, tmp_path):
    texts = [each for each in AWKWARD if each or not alone] + ["so; so"] * 20
    table = pd.DataFrame({"review": texts} | ({} if alone else {"n": 1}))
    path = tmp_path / ("t.parquet" if ending == "parquet" else "t.csv")
    table.to_parquet(path) if ending == "parquet" else table.to_csv(path, index=False, lineterminator=ending)
    if ending == "\n":  # as when rows from Windows are added
        path.write_bytes(path.read_bytes() + b"last" + b",1" * (not alone) + b"\r\n")
        texts.append("last")
    roles = Roles(text="Review")
    with open_table(path, TableOptions(prose=roles.text)) as opened:
        assert next(roles.read(opened, {}, None, 100)).X.tolist() == texts


def test_from_a_table_of_texts_to_edited_texts_that_stay_text(reviews, whybox, tmp_path):
    folder, flags = reviews[0], named(grumpy, letters)
    finder = wb.load(folder / "run.whybox", grumpy, encoder=letters)
    signature = next(
        n for n, each in zip(finder.concept_names_, finder.descriptions_, strict=True) if "phone" in each
    )
    texts = ["=SUM(A1) was the bill. Sent from my phone.", *AWKWARD]
    pd.DataFrame({"body": texts, "n": 1}).to_csv(tmp_path / "new.csv", index=False)
    line = ("what-if", folder / "run.whybox", tmp_path / "new.csv", *flags, "--set", f"{signature}=0")
    assert "no column 'review'" in whybox(*line).err
    found = pd.DataFrame(json.loads(whybox(*line, "--text", "body", "--format", "json").out))[1::2]
    assert found.edited.tolist() == ["=SUM(A1) was the bill.", *AWKWARD]
    np.testing.assert_allclose(found.after, grumpy(found.edited))
    written = pd.read_csv(io.StringIO(whybox(*line, "--text", "body", "--format", "csv").out))
    assert written.edited[0] == "'=SUM(A1) was the bill."
    assert len(whybox(*line, "--text", "body").out.splitlines()) == len(texts)


def test_texts_are_audited_and_reported_with_their_true_classes(reviews, whybox):
    folder, table = reviews
    given = (folder / "run.whybox", folder / "t.csv", *named(grumpy, letters))
    finder, texts = wb.load(given[0], grumpy, encoder=letters), table.review.set_axis(table.id)
    assert whybox("audit", *given).out.strip() == str(wb.audit(finder, texts)).strip()
    found = json.loads(whybox("report", *given, "--labels", "truth", "--by", "stars", "--format", "json").out)
    expected = wb.report(finder, texts, y=table.truth.to_numpy(), by=table.stars.set_axis(table.id))
    assert found["mistakes"] and found == json.loads(expected.to_json())


def test_word_lists_are_concepts_of_a_text_alone_or_in_a_table(reviews, whybox, tmp_path):
    (tmp_path / "c.toml").write_text('[concepts]\nrudeness = ["rude"]\nsigned = ["sent from my phone"]\n')
    data, run = reviews[0] / "t.csv", tmp_path / "run.whybox"
    for model, more in ((grumpy, ()), (grumpy_table, ("--features", "stars"))):
        flags = named(model, letters)
        done = whybox(
            "distill", data, "--text", "review", "--concepts", tmp_path / "c.toml", *flags, *more, "-o", run
        )
        assert done.code == 0, done.err
        line = ("what-if", run, data, *flags, "--set", "rudeness=0", "--format", "json")
        found = pd.DataFrame(json.loads(whybox(*line).out))[1::2]
        assert not found.edited.str.contains("rude").any()
        assert ((found.after < found.before) == reviews[1].truth.to_numpy()).all()


def test_workers_give_the_same_answers_on_texts(reviews, client, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_jobs, "CHUNK_TEXTS", 25)
    finder = wb.load(reviews[0] / "run.whybox", grumpy, encoder=letters)
    reviews[1][:60].to_parquet(tmp_path / "t.parquet")
    with pytest.raises(wb.WhyboxError, match="Name the column of texts"):
        streaming.stream(finder, tmp_path / "t.parquet", tmp_path / "out.csv")
    streaming.stream(finder, tmp_path / "t.parquet", tmp_path / "alone.parquet", text="review")
    streaming.stream(finder, tmp_path / "t.parquet", tmp_path / "out", text="review", scheduler=client)
    assert len(list((tmp_path / "out").glob("part-*"))) == 3
    assert_frame_equal(pd.read_parquet(tmp_path / "out"), pd.read_parquet(tmp_path / "alone.parquet"))


def test_edited_photographs_are_written_alike_here_and_by_workers(
    photos, client, whybox, tmp_path, monkeypatch
):
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_VALUES", 3 * 32 * 32 * 3)
    line = ("what-if", photos / "run.whybox", photos / "few", *named(spotter, colours), "--set", "c0=0")
    assert whybox(*line, "--edits", tmp_path / "here", "-o", tmp_path / "alone.parquet").code == 0
    finder = wb.load(photos / "run.whybox", spotter, encoder=colours)
    spread = {"changes": {"c0": 0}, "edits": tmp_path / "there", "scheduler": client}
    streaming.stream(finder, photos / "few", tmp_path / "out", **spread)
    (tmp_path / "out" / "part-00001.parquet").unlink()
    streaming.stream(finder, photos / "few", tmp_path / "out", **spread)
    found = pd.read_parquet(tmp_path / "alone.parquet")
    assert_frame_equal(pd.read_parquet(tmp_path / "out"), found)
    spotted = found[(found["class"] == "spot") & (found.before > 0.5)]
    assert len(spotted) == len(list((tmp_path / "here").rglob("*.png"))) == 8
    for each in spotted.itertuples():
        here, there = (np.asarray(Image.open(tmp_path / side / each.row)) for side in ("here", "there"))
        assert np.array_equal(here, there) and spotter(here[None])[0] == pytest.approx(each.after)
    assert "holds other files" in whybox(*line, "--edits", tmp_path / "here").err
    assert "inside the input folder" in whybox(*line, "--edits", photos / "few" / "new").err


def test_a_name_in_a_zip_stays_inside_the_folder_of_edits(photos, whybox, tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("../up.png", (photos / "all/spot/3.png").read_bytes())
    line = ("what-if", photos / "run.whybox", tmp_path / "in.zip", *named(spotter, colours), "--set", "c0=0")
    assert whybox(*line, "--edits", tmp_path / "out").code == 0
    assert list(tmp_path.rglob("*.png")) == [tmp_path / "out" / "up.png"]


def test_true_classes_of_photographs_come_from_their_folders_or_a_table(photos, whybox, tmp_path):
    files = sorted((photos / "few").rglob("*.png"))
    # The columns may stand in any order, beside others, and an image on which no mistake is made has no row.
    rows = [("camera", e.parent.name, e.name) for e in files[::-1] if e.name != "1.png"]
    pd.DataFrame(rows, columns=["source", "kind", "file"]).to_csv(tmp_path / "y.csv", index=False)
    line = (
        "report",
        photos / "run.whybox",
        photos / "few",
        *named(spotter, colours),
        "--no-rows",
        "--format",
        "json",
    )
    asked = "mistakes", *line[1:7], "--format", "json"
    found, listed = (
        pd.DataFrame(json.loads(whybox(*asked, *more).out)["mistakes"])[["concept", "mistakes", "mended"]]
        for more in ((), ("--labels", tmp_path / "y.csv"))
    )
    assert found["mended"][0] > 0 and found.equals(listed)
    assert json.loads(whybox(*line, "--labels", tmp_path / "y.csv").out)["mistakes"]["sentences"]
    gaps = json.loads(whybox("effects", *line[1:7], "--by", "folder", "--format", "json").out)["gaps"]
    assert (gaps[0]["concept"], gaps[0]["share"]) == ("c0", pytest.approx(1, abs=0.1))


def test_a_spot_is_gated_and_augmented_into_a_folder_for_each_class(photos, whybox, tmp_path):
    line = (photos / "run.whybox", photos / "all", *named(spotter, colours))
    (tmp_path / "gate.toml").write_text('[expect]\nc0 = "no effect"')
    done = whybox("audit", *line, "--expect", tmp_path / "gate.toml")
    assert done.code == 1 and "is broken" in done.out
    assert whybox("augment", *line, "--concept", "c0", "-o", tmp_path / "more").code == 0
    for kind in ("plain", "spot"):
        made = np.array([Image.open(each) for each in (tmp_path / "more" / kind).iterdir()])
        assert len(made) == 2 * len(list((photos / "all" / kind).iterdir()))
        assert (spotter(made) > 0.5).mean() == pytest.approx(0.5, abs=0.05)


def test_names_are_suggested_from_a_file_of_words(photos, whybox, tmp_path, monkeypatch):
    monkeypatch.setattr(Parts, "suggestions", lambda self, inputs, words, model: [(words[-1], 0.9)])
    (tmp_path / "words.txt").write_bytes("\ufeffgrass\r\n\r\nred spot \r\n".encode())
    line = ("report", photos / "run.whybox", photos / "few", *named(spotter, colours), "--no-rows")
    done = whybox(*line, "--words", tmp_path / "words.txt", "-o", tmp_path / "r.json")
    assert "c0: perhaps 'red spot' (model-labelled)" in done.err and "red spot" in done.out


def test_a_demo_that_lacks_its_extra_says_so(whybox, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setattr("whybox.cli.demo.DEMOS", {"photos": "", "text": ""})
    alone, together = (whybox("demo", name, "-o", tmp_path) for name in ("photos", "all"))
    assert alone.code == 2 and "[encoders]" in alone.err
    assert together.code == 0 and together.err.count("left out") == 2
