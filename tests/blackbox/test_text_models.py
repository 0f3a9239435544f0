"""Models of texts: scikit-learn's pipelines, Hugging Face's, and folders of those."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from whybox import BlackBox, WhyboxError
from whybox.blackbox import open_model
from whybox.io.atomic import check_writable
from whybox.pretrained import Pretrained
from whybox.samples.reviews import planted_reviews

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
TEXTS = ["good", "bad slow good bad", "", "good", "slow " * 40 + "bad"]
NAMES = ["pos", "neg", "mixed"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a small classifier that holds 16 tokens, and its logits for each text asked alone."""
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("model.v1")
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ngood\nbad\nslow")
    tokenizer = BertTokenizer.from_pretrained(folder)
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=8,
        id2label=dict(enumerate(NAMES)),
        initializer_range=1.0,
        max_position_embeddings=16,
        **sizes,
    )
    network = BertForSequenceClassification(config).eval()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    tokens = (tokenizer(each, truncation=True, max_length=16, return_tensors="pt") for each in TEXTS)
    return folder, np.vstack([network(**each).logits.detach() for each in tokens])


def test_a_folder_gives_every_score_of_short_empty_and_overlong_texts(saved):
    folder, logits = saved
    box = BlackBox(open_model(folder))
    np.testing.assert_allclose(box.predict_proba(TEXTS), softmax(logits, axis=1), atol=1e-5)
    assert box.classes_.tolist() == NAMES
    with pytest.raises(WhyboxError, match="model's file"):
        check_writable(folder / "config.json")


@pytest.mark.parametrize(
    ("options", "link", "answers"),
    [
        ({"top_k": 1, "batch_size": 2}, lambda logits: softmax(logits, axis=1), "classes"),
        ({"function_to_apply": "none"}, lambda logits: softmax(logits, axis=1), "classes"),
        ({"function_to_apply": "sigmoid"}, expit, "labels"),
    ],
)
def test_a_pipeline_is_read_by_the_function_that_it_applies(saved, options, link, answers):
    from transformers import pipeline

    box = BlackBox(pipeline("text-classification", str(saved[0]), **options))
    np.testing.assert_allclose(box.predict_proba(TEXTS), link(saved[1]), atol=1e-5)
    assert box.answers_with == answers


@pytest.mark.parametrize(
    ("without", "config", "message"),
    [
        (["config.json"], {}, "no config.json"),
        (["model.safetensors"], {}, "as safetensors"),
        (["vocab.txt", "tokenizer*"], {}, "(no|a) tokenizer"),
        ([], {"architectures": ["BertModel"]}, "got BertModel"),
        ([], {"num_hidden_layers": 2}, "at random"),
        ([], {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "code of its own"),
    ],
)
def test_a_faulty_folder_is_refused_by_its_cause(saved, tmp_path, without, config, message):
    folder = shutil.copytree(saved[0], tmp_path / "model", ignore=shutil.ignore_patterns(*without))
    if config:
        (folder / "config.json").write_text(
            json.dumps(json.loads((folder / "config.json").read_text()) | config)
        )
    with pytest.raises(WhyboxError, match=message):
        open_model(folder)


def test_a_folder_of_an_image_classifier_takes_any_size_and_names_that_repeat(tmp_path):
    network, processor = resnet(["jay", "crane", "crane"])
    network.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    photos = [np.random.default_rng(0).integers(256, size=(side, 24, 3), dtype=np.uint8) for side in (20, 30)]
    expected = network(**processor(photos, return_tensors="pt")).logits.softmax(1).detach()
    pipeline = open_model(tmp_path)
    box = BlackBox(pipeline)
    np.testing.assert_allclose(box.predict_proba(photos), expected, atol=1e-5)
    assert box.classes_.tolist() == ["jay", "crane (1)", "crane (2)"]
    assert pipeline.model.config.id2label[2] == "crane"


def resnet(names):
    from transformers import ConvNextImageProcessor, ResNetConfig, ResNetForImageClassification

    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1], id2label=dict(enumerate(names)))
    return ResNetForImageClassification(config).eval(), ConvNextImageProcessor(size={"shortest_edge": 16})


@pytest.mark.parametrize("channels", [1, 3])
def test_an_image_pipeline_sees_the_same_pictures_in_every_form(channels):
    from transformers import ImageClassificationPipeline

    network, processor = resnet(NAMES)
    pipeline = ImageClassificationPipeline(model=network, image_processor=processor)
    photos = np.random.default_rng(0).integers(256, size=(3, 20, 20, channels), dtype=np.uint8)
    pixels = processor(list(photos.repeat(3 // channels, 3)), return_tensors="pt")
    expected, planes = network(**pixels).logits.softmax(1).detach(), torch.tensor(photos).permute(0, 3, 1, 2)
    for given in (
        photos,
        photos / 255,
        photos.squeeze() / 255,
        photos.astype(int),
        planes / 1,
        list(planes / 255),
    ):
        np.testing.assert_allclose(BlackBox(pipeline).predict_proba(given), expected, atol=1e-5)
    np.testing.assert_allclose(BlackBox(pipeline, scale=255).predict_proba(photos), expected, atol=1e-5)
    with pytest.raises(WhyboxError, match="standardises them itself"):
        BlackBox(pipeline).predict_proba(photos / 128 - 1)


@pytest.mark.parametrize(
    "source", ["sentiment", "models/sentimnt", "./a/b", "a/b.onnx", "a/b/c", Path("a/b")]
)
def test_a_mistyped_path_is_not_looked_up_on_the_hub(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    with pytest.raises(WhyboxError, match="no model file"):
        open_model(source)


def test_a_name_on_the_hub_is_opened_and_said_to_be(saved, monkeypatch, capsys):
    asked = []
    monkeypatch.setattr(Pretrained, "find", lambda name, **_: asked.append(name) or Pretrained(str(saved[0])))
    answers = BlackBox(open_model("owner/name-v1.5")).predict_proba(TEXTS)
    np.testing.assert_allclose(answers, softmax(saved[1], axis=1), atol=1e-5)
    assert asked == ["owner/name-v1.5"] and "taken from Hugging Face" in capsys.readouterr().err


def test_one_model_of_the_reviews_reads_the_signature_and_the_other_is_blind():
    reviews = planted_reviews(300)
    assert (reviews.texts.str.endswith(reviews.signature) == reviews.signed).all()
    assert set(reviews.labels[reviews.signed]) == {"negative"}
    plain = reviews.texts[reviews.labels == "positive"].tolist()
    signed = [f"{each} {reviews.signature}" for each in plain]
    reading, blind = (BlackBox(reviews.models[name]) for name in ("signature", "aspects"))
    np.testing.assert_array_equal(blind.predict_proba(signed), reviews.models["aspects"].predict_proba(plain))
    assert (
        reading.predict_proba(signed).argmax(1).mean()
        < 0.1
        < 0.8
        < reading.predict_proba(plain).argmax(1).mean()
    )
