import os
import pickle
import shutil
import sys
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image, PngImagePlugin

from whybox import WhyboxError, WhyboxWarning
from whybox.domains.image import files as image_files
from whybox.domains.image.images import as_images

GREY = np.random.default_rng(0).integers(0, 256, (6, 12, 16), dtype=np.uint8)
COLOUR = np.random.default_rng(1).integers(0, 256, (6, 12, 16, 3), dtype=np.uint8)


@pytest.fixture
def folder(tmp_path):
    for at, image in enumerate(GREY):
        (tmp_path / "images" / "ab"[at // 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / "images" / "ab"[at // 3] / f"{at}.png")
    return tmp_path / "images"


@pytest.mark.parametrize(
    "source",
    [
        GREY,
        GREY[..., None],
        GREY[:, None] / 255,
        COLOUR,
        COLOUR.astype("uint16") * 257,
        GREY > 100,
        torch.tensor(COLOUR).permute(0, 3, 1, 2) / 50 - 2,
        COLOUR.astype("float32"),
    ],
)
def test_an_edit_comes_back_in_the_users_form_and_the_rest_bit_for_bit(source):
    images = as_images(source)
    pixels = images.pixels
    assert (pixels.shape[2:], pixels.dtype, pixels.min(), pixels.max()) == ((12, 16), np.float32, 0, 1)
    pixels[0] = 1 - pixels[0]
    edited = images.with_pixels(pixels).for_user()
    assert (type(edited), edited.dtype, edited.shape) == (type(source), source.dtype, source.shape)
    assert (edited[1:] == source[1:]).all()
    np.testing.assert_allclose(as_images(edited, images.format).pixels, pixels, atol=1e-4)


def test_later_images_reach_the_model_in_the_form_of_the_fit():
    fit = as_images(COLOUR.transpose(0, 3, 1, 2) / 255).format
    later = as_images(COLOUR, fit)
    np.testing.assert_allclose(later.for_model(), COLOUR.transpose(0, 3, 1, 2) / 255, atol=1e-6)
    assert (later.with_pixels(later.pixels).for_user() == COLOUR).all()
    with pytest.raises(WhyboxError, match="as in the fit"):
        as_images(COLOUR.astype(float), fit)
    with pytest.raises(WhyboxError, match="as in the fit"):
        as_images(GREY, fit)


def test_a_folder_zip_npy_and_npz_agree(folder, tmp_path):
    for stray in ("notes.txt", ".DS_Store", "a/._0.png", "Thumbs.db"):
        (folder / stray).write_text("stray")
    np.save(tmp_path / "images.npy", GREY)
    np.savez(tmp_path / "images.npz", x=GREY, y=list("aaabbb"))
    for source in (folder, shutil.make_archive(tmp_path / "z", "zip", folder), *tmp_path.glob("*.np?")):
        images = as_images(source)
        assert (images.for_model() == GREY).all()
        assert str(source).endswith(".npy") or images.labels.tolist() == list("aaabbb")
    assert as_images(folder)[4:].index.tolist() == ["b/4.png", "b/5.png"]


def test_other_modes_depths_and_rotations_give_the_same_pixels(folder):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(GREY[0]).convert("RGBA").save(folder / "a/0.png")
    Image.fromarray(GREY[1].astype("uint16") * 257).save(folder / "a/1.png")
    Image.fromarray(np.rot90(GREY[2])).save(folder / "a/2.png", exif=turned)
    Image.fromarray(GREY[3]).convert("P").save(folder / "b/3.png")
    Image.fromarray(np.dstack([0 * GREY[4], 255 - GREY[4]])).save(folder / "b/4.png")  # ink as alpha
    (folder / "b/5.png").rename(folder / "b/5.PNG")
    assert (as_images(folder).for_model() == GREY).all()


def test_mixed_sizes_and_colours_are_brought_to_one_form(folder):
    Image.fromarray(COLOUR[0]).resize((40, 40)).save(folder / "a/0.png")
    with pytest.warns(WhyboxWarning, match="1 of 6 images are resized to 12×16"):
        assert as_images(folder).format.shape == (3, 12, 16)
    assert as_images(folder, size=(8, 8)).pixels.shape == (6, 3, 8, 8)


@pytest.mark.parametrize("keep", [0, 10, 120])
def test_a_broken_image_is_named(folder, keep):
    (folder / "b/4.png").write_bytes((folder / "b/4.png").read_bytes()[:keep])
    with pytest.raises(WhyboxError, match=r"b/4\.png"):
        as_images(folder).for_model()


def test_files_and_memory_maps_are_read_only_when_asked_for(folder, tmp_path):
    images = as_images(folder)
    (folder / "a/0.png").unlink()
    assert (images[np.array([5, 1])].for_model() == GREY[[5, 1]]).all()
    np.save(tmp_path / "images.npy", GREY)
    assert isinstance(as_images(tmp_path / "images.npy")[2:].store, np.memmap)


def test_limits_are_checked_before_decoding(folder, tmp_path, monkeypatch):
    Image.new("1", (8000, 8000)).save(folder / "huge.png")
    with pytest.raises(WhyboxError, match=r"huge\.png has over 50,000,000 pixels"):
        as_images(folder)
    with pytest.raises(WhyboxError, match="--resize"):
        as_images(np.broadcast_to(np.uint8(0), (2, 2000, 2000)))
    monkeypatch.setattr(image_files, "MAX_UNPACKED", 1000)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("0.png", bytes(2000))
    with pytest.raises(WhyboxError, match="unpacks to"):
        as_images(tmp_path / "bomb.zip")


@pytest.mark.parametrize(
    "source",
    [
        GREY[0],
        GREY[:0],
        GREY * np.nan,
        np.zeros((2, 8, 8, 4)),
        [GREY[0], GREY[0, :5]],
        "absent",
        None,
        ["a.png"],
    ],
)
def test_what_is_not_images_is_refused(source):
    with pytest.raises(WhyboxError):
        as_images(source)


def test_a_numpy_file_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]), allow_pickle=True)
    np.savez(tmp_path / "objects.npz", images=np.array([{}, {}]))
    for path in tmp_path.iterdir():
        with pytest.raises(WhyboxError, match="arrays of numbers"):
            as_images(path)


@pytest.mark.parametrize(
    ("dtype", "black", "white", "suffix"),
    [
        ("uint16", 0, 1023, "png"),
        ("uint16", 0, 4095, "tif"),
        ("int32", 0, 2**31 - 1, "tif"),
        ("int32", -1000, 3000, "tif"),
        ("float32", 0, 1.02, "tif"),
    ],
)
def test_deep_files_share_one_scale_which_later_ones_keep(tmp_path, dtype, black, white, suffix):
    shades = np.linspace(0, 1, 16).reshape(4, 4) * [[[1]], [[0.2]]]
    for at, image in enumerate(black + (white - black) * shades):
        Image.fromarray(image.astype(dtype)).save(tmp_path / f"{at}.{suffix}")
    with pytest.warns(WhyboxWarning, match=f"{black:,} is read as black|0.0 is read as black"):
        images = as_images(tmp_path)
    np.testing.assert_allclose(images.pixels[:, 0], shades, atol=0.004)
    assert (as_images(tmp_path / f"1.{suffix}", images.format).pixels == images.pixels[1:]).all()


def test_linked_folders_are_followed_but_not_in_circles(folder, tmp_path_factory):
    elsewhere = (folder / "b").rename(tmp_path_factory.mktemp("away") / "b")
    (folder / "b").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(folder)
    assert (as_images(folder).for_model() == GREY).all()


def test_a_zip_can_be_sent_to_a_worker(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.make_archive("z", "zip", folder)
    sent = pickle.dumps(as_images("z.zip")[2:])
    monkeypatch.chdir(tmp_path.parent)
    assert (pickle.loads(sent).for_model() == GREY[2:]).all()


@pytest.mark.parametrize("tag", ["xmp", "exif"])
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_a_turned_image_is_upright_and_keeps_its_shape(tmp_path, suffix, tag):
    xmp, exif, chunks = b'<rdf:Description tiff:Orientation="6"/>', Image.Exif(), PngImagePlugin.PngInfo()
    exif[274] = 6
    chunks.add_itxt("XML:com.adobe.xmp", xmp.decode())
    notes = {"exif": exif} if tag == "exif" else {"xmp": xmp, "pnginfo": chunks, "tiffinfo": {700: xmp}}
    exact = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}.get(suffix, {})
    Image.fromarray(COLOUR[0]).save(tmp_path / f"a.{suffix}", **exact, **notes)
    np.testing.assert_allclose(
        as_images(tmp_path).for_model()[0], np.rot90(COLOUR[0], -1).astype(int), atol=6
    )


def test_a_png_that_is_turned_by_its_last_chunk_is_not_squashed(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(GREY[0]).save(tmp_path / "a.png", exif=exif)
    data = (tmp_path / "a.png").read_bytes()
    tag, pixels, end = (data.index(each) - 4 for each in (b"eXIf", b"IDAT", b"IEND"))
    (tmp_path / "a.png").write_bytes(data[:tag] + data[pixels:end] + data[tag:pixels] + data[end:])
    with pytest.raises(WhyboxError, match="Save it upright"):
        as_images(tmp_path).for_model()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8_is_spelled_out(tmp_path):
    Image.fromarray(GREY[0]).save(tmp_path / os.fsdecode(b"caf\xe9.png"))
    assert as_images(tmp_path).index.tolist() == ["caf\\udce9.png"]
