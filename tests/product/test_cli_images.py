import json

import numpy as np
import pytest
import torch
from PIL import Image
from product import toys

import whybox as wb
from whybox.domains.image.images import as_images
from whybox.workflows.preview import preview

SCALED = """
from product.toys import read_bars
asked = []
def model(images):
    assert images.shape[1:] == (1, 12, 12) and images.max() <= 1
    asked.append(len(images))
    return read_bars(255 * images[:, 0])
"""


@pytest.fixture(autouse=True)
def _short_stand_in(monkeypatch):
    monkeypatch.setattr("whybox.domains.image.switches.stand_in.STEPS", 40)


def write_folder(folder, images):
    for at, (image, label) in enumerate(zip(images, toys.read_bars(images).argmax(1), strict=True)):
        (folder / toys.BAR_CLASSES[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / toys.BAR_CLASSES[label] / f"{at}.png")
    return folder


def test_from_a_folder_to_sentences_about_a_new_image(whybox, tmp_path):
    (tmp_path / "scaled.py").write_text(SCALED)
    run, model = tmp_path / "run.whybox", ("--model", f"{tmp_path / 'scaled.py'}:model")
    folder = write_folder(tmp_path / "images", toys.bars(400, 0))
    wrong = whybox("discover", folder, *model, "-o", run)
    assert (wrong.code, "--scale" in wrong.err) == (2, True)
    flags = ["--scale", 255, "--layout", "NCHW", "--classes", ",".join(toys.BAR_CLASSES), "--steps", 250]
    done = whybox("discover", folder, *model, "--n-concepts", 2, *flags, "-o", run)
    assert done.code == 0
    assert f"both: {len(list((folder / 'both').iterdir()))}" in done.out
    assert "accuracy against the images' labels is 100.0%" in done.out
    assert sorted(each.name for each in tmp_path.glob("run.*")) == ["run.html", "run.whybox"]

    # Preprocessing and class names come from the run. The new file has another size and mode.
    assert whybox("rename", run, "c0=one bar", "c1=another bar").code == 0
    Image.open(next((folder / "both").iterdir())).resize((36, 36), 0).convert("RGB").save(
        tmp_path / "new.png"
    )
    (case,) = json.loads(whybox("explain", run, tmp_path / "new.png", *model, "--format", "json").out)
    assert (case["row"], case["decision"], case["measured_on"]) == ("new.png", "both", "black box")
    assert {each["decision"] for each in case["what_ifs"]} == {"left", "top"}
    assert "one bar" in case["sentence"]


def test_an_interrupted_fit_keeps_the_earlier_run_and_resumes(whybox, tmp_path, monkeypatch):
    np.save(tmp_path / "images.npy", toys.bars(200, 0))
    run, steps, step = tmp_path / "run.whybox", [], torch.optim.AdamW.step
    run.write_text("earlier")

    def counted(optimiser):
        steps.append(b"weights/" in (tmp_path / "run.whybox.checkpoint").read_bytes())
        if steps.count(True) == 1:
            raise KeyboardInterrupt
        step(optimiser)

    monkeypatch.setattr(torch.optim.AdamW, "step", counted)
    line = [
        "discover",
        tmp_path / "images.npy",
        "--model",
        "product.toys:read_bars",
        "--steps",
        230,
        "-o",
        run,
    ]
    assert (whybox(*line).code, run.read_text()) == (130, "earlier")
    assert whybox(*line).code == 0
    assert steps.count(True) < steps.count(False)
    assert wb.load(run).concept_names_
    assert not list(tmp_path.glob("*.checkpoint*"))


def test_what_if_audit_and_report_take_images(finder, bars, whybox, tmp_path):
    wb.save(finder, tmp_path / "run.whybox")
    np.savez(tmp_path / "new.npz", images=bars)
    given = (tmp_path / "run.whybox", tmp_path / "new.npz", "--model", "product.toys:read_bars")
    rows = json.loads(whybox("what-if", *given, "--set", "c0=1", "--format", "json").out)
    np.testing.assert_allclose(
        [each["after"] for each in rows], finder.what_if(bars, {"c0": 1}).after.ravel()
    )
    assert whybox("audit", *given).out.strip() == str(wb.audit(finder, bars)).strip()
    assert whybox("report", *given, "-o", tmp_path / "r.html").code == 0
    assert (tmp_path / "r.html").read_text() == wb.report(finder, bars).to_html()


def test_wrong_preprocessing_shows_before_the_fit(bars, tmp_path):
    images = as_images(write_folder(tmp_path, bars))
    with pytest.warns(wb.WhyboxWarning) as caught:
        preview(
            wb.BlackBox(toys.read_bars, classes=toys.BAR_CLASSES, scale=255), images, images.labels, "image"
        )
    assert "nearly every image the class blank" in str(caught[0].message)
    assert "little better" in str(caught[1].message)
    assert "give --classes" in preview(wb.BlackBox(toys.read_bars), images, images.labels, "image")
