"""A run knows its encoder again, and an encoder's patches are laid where they belong."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.domains.image.parts.describing import describe
from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.photos import Photographs
from whybox.domains.text import TextEncoder
from whybox.io.parts import packed, unpacked

RNG = np.random.default_rng(0)
TINY = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "intermediate_size": 4}
WIDE = RNG.integers(256, size=(2, 32, 64, 3), dtype=np.uint8)
NUMBERS = RNG.normal(size=(60, 3))
FRAME = pd.DataFrame(NUMBERS).add_prefix("x").assign(name=[f"Person {at}" for at in range(60)])
TEXTS = [f"the food was {'good' if each > 0 else 'bad'}" for each in NUMBERS[:, 0]]


def opened(images):
    return Photographs.of(Photographs.load(images)).open(images)


def reopened(part, encoder):
    return unpacked(packed(part), {"encoder": encoder})


def saved(network, folder, tokenizer=True):
    network.save_pretrained(folder)
    if tokenizer:
        (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ngood\nbad\nthe")
        transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder


def bert(seed, **sizes):
    torch.manual_seed(seed)
    return transformers.BertModel(transformers.BertConfig(vocab_size=8, **TINY | sizes))


def projected(inputs, seed=0, width=6):
    if isinstance(inputs, pd.DataFrame):
        inputs = inputs.drop(columns="name").to_numpy()
    elif isinstance(next(iter(inputs)), str):
        inputs = HashingVectorizer(n_features=32).transform(inputs).toarray()
    return np.asarray(inputs) @ np.random.default_rng(seed).normal(size=(inputs.shape[-1], width))


def cells(images, seed=0):
    return projected(np.asarray(images)[:, ::4, ::4] / 255, seed)


@pytest.mark.parametrize("X", [NUMBERS, torch.tensor(NUMBERS), FRAME, TEXTS, pd.Series(TEXTS)])
def test_a_run_stops_at_another_function(X, tmp_path):
    scm, path = wb.ConceptSCM(None, [], encoder=projected, n_bootstraps=3), tmp_path / "run.whybox"
    labels = pd.DataFrame({"high": NUMBERS[:, 0] > 0})
    wb.save(scm.fit(X, labels, scores=0.2 + 0.6 * labels["high"]), path)
    assert "Person" not in str(scm.to_state())
    assert wb.load(path, encoder=projected).transform(X[50:]).equals(scm.transform(X[50:]))
    for other in (partial(projected, seed=1), partial(projected, width=4), "a/name"):
        with pytest.raises(wb.WhyboxError, match="encoder="):
            wb.load(path, encoder=other).transform(X[50:])


def test_a_text_encoder_may_move_but_not_change(tmp_path):
    encoder = TextEncoder.of(saved(bert(0), tmp_path / "first"))
    vectors = encoder.embed(["good"])
    assert np.allclose(reopened(encoder, saved(bert(0), tmp_path / "copy")).embed(["good"]), vectors)
    narrow = saved(bert(0, hidden_size=4), tmp_path / "narrow")
    saved(bert(1), tmp_path / "first")
    for other in (None, narrow, projected):
        with pytest.raises(wb.WhyboxError, match="encoder="):
            reopened(encoder, other).embed(["good"])


def test_an_encoder_that_acts_at_random_is_still_known():
    def noisy(texts):
        return projected(texts) + RNG.normal(size=(len(texts), 6)) / 10

    encoder = TextEncoder.of(noisy)
    encoder.embed(["good"])
    assert all(reopened(encoder, noisy).embed(["good"]).shape == (1, 6) for _ in range(20))
    with pytest.raises(wb.WhyboxError, match="other features"):
        reopened(encoder, partial(projected, seed=1)).embed(["good"])


def test_an_encoder_of_photographs_is_known_on_new_ones():
    encoder = Encoder.of(cells)
    features = encoder.pooled(opened(WIDE))
    assert np.allclose(reopened(encoder, cells).pooled(opened(WIDE[1:])), features[1:])
    with pytest.raises(wb.WhyboxError, match="other features"):
        reopened(encoder, partial(cells, seed=1)).pooled(opened(WIDE[1:]))


def test_patches_of_a_wide_photograph_lie_alike_in_every_form():
    def patches(encoder):
        return np.array(list(Encoder.of(encoder).patches(opened(WIDE))))

    def flat(images, leading=0):
        return np.pad(cells(images).reshape(len(images), -1, 6), [(0, 0), (leading, 0), (0, 0)])

    for form in (flat, partial(flat, leading=1), lambda x: cells(x).transpose(0, 3, 1, 2)):
        np.testing.assert_allclose(patches(form), patches(cells))
    with pytest.raises(wb.WhyboxError, match="height × width"):
        patches(lambda x: flat(x)[:, :60])


def test_a_masked_autoencoder_keeps_every_patch_in_its_place(tmp_path):
    config = transformers.ViTMAEConfig(image_size=32, patch_size=2, **TINY | {"num_hidden_layers": 0})
    network = transformers.ViTMAEModel(config)
    network.embeddings.patch_embeddings.projection.weight.data *= 100
    transformers.ViTImageProcessor().save_pretrained(saved(network, tmp_path, tokenizer=False))
    images = np.zeros((2, 32, 32, 3), np.uint8)
    images[1, 4:6, 10:12] = 255
    black, dotted = Encoder.of(tmp_path).patches(opened(images))
    assert np.flatnonzero(np.abs(black - dotted).max(axis=1) > 0.01).tolist() == [2 * 16 + 5]


def test_a_text_encoders_folder_is_whole_or_refused(tmp_path):
    with pytest.raises(wb.WhyboxError, match=r"(no|a) tokenizer"):
        TextEncoder.of(saved(bert(0), tmp_path / "bare", tokenizer=False)).embed(["good"])
    config = transformers.T5Config(vocab_size=8, d_model=8, d_kv=4, d_ff=4, num_layers=1, num_heads=1)
    network = transformers.T5EncoderModel(config).eval()
    folder = saved(bert(0), tmp_path / "t5")
    own = network(input_ids=torch.tensor([[2, 5, 3]])).last_hidden_state.mean(1).detach()
    vectors = TextEncoder.of(saved(network, folder, tokenizer=False)).embed(["good"])
    np.testing.assert_allclose(vectors, own / own.norm(), atol=1e-5)


@pytest.mark.parametrize(
    ("mean", "std", "said"),
    [([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], "red part"), (0.5, 0.5, "red part"), (0.41, 0.3, "part")],
)
def test_a_colour_is_named_only_if_the_standardisation_is_known(mean, std, said):
    images, masks = np.full((2, 32, 32, 3), 100.0), np.zeros((2, 32, 32), bool)
    masks[:, 10:22, 10:22] = True
    images[masks] = 230, 20, 20
    assert describe(opened((images / 255 - mean) / std), masks, "part").startswith(f"{said} in the middle")


def test_photographs_in_bfloat16_reach_the_model_so():
    images = torch.tensor(WIDE).bfloat16()
    given = opened(images).for_model()
    assert given.dtype == torch.bfloat16 and torch.equal(given, images)
