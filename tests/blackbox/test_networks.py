"""What networks and pipelines take and return."""

import copy
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit, softmax
from torch import nn

from whybox import BlackBox, WhyboxError, WhyboxWarning

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
X = np.random.default_rng(0).normal(size=(21, 3))
ROWS = torch.tensor(X, dtype=torch.float32)
CODES = np.random.default_rng(0).integers(5, size=(21, 3))


def assert_softmax(box, rows, logits):
    with warnings.catch_warnings(action="error", category=WhyboxWarning):
        np.testing.assert_allclose(box.predict_proba(rows), logits.softmax(1).detach(), atol=1e-6)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("form", ["traced", "exported"])
def test_a_graph_recorded_in_training_mode_answers_in_eval_mode_and_is_left_alone(form):
    net = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))
    if form == "traced":
        saved = torch.jit.trace(net, ROWS[:8], check_trace=False)
    else:
        saved = torch.export.export(net, (ROWS[:8],)).module()
    state = copy.deepcopy(saved.state_dict())
    assert_softmax(BlackBox(saved, output_kind="logits"), pd.DataFrame(X), copy.deepcopy(net).eval()(ROWS))
    assert all(torch.equal(state[name], each) for name, each in saved.state_dict().items())
    assert not torch.equal(saved(ROWS[:8]), saved(ROWS[:8]))


@pytest.mark.parametrize(
    "save",
    [
        lambda net, _: torch.jit.script(net),
        torch.jit.trace,
        lambda net, rows: torch.export.export(net, (rows,)),
    ],
)
def test_a_norm_without_running_statistics_keeps_its_own(save):
    net = nn.Sequential(nn.Unflatten(1, (1, 3)), nn.InstanceNorm1d(1), nn.Flatten(), nn.Linear(3, 2))
    assert_softmax(BlackBox(save(net, ROWS), output_kind="logits"), X, net(ROWS))


def test_a_network_that_stays_random_is_named():
    class Noisy(nn.Linear):
        def forward(self, rows):
            return super().forward(nn.functional.dropout(rows))

    with pytest.warns(WhyboxWarning, match="different answers"):
        BlackBox(Noisy(3, 2), output_kind="logits").predict_proba(X)


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.numbers = nn.EmbeddingBag(5, 2), nn.Linear(3, 2)

    def forward(self, codes, amounts):
        return self.words(codes) + self.numbers(amounts)


@pytest.mark.parametrize("form", ["plain", "traced", "exported"])
def test_a_dict_of_arrays_goes_to_the_inputs_of_its_names(form):
    net, example = Mixed(), (torch.tensor(CODES[:6]), ROWS[:6])
    shapes = [{0: torch.export.Dim("rows", min=4, max=10)}] * 2
    model = {
        "plain": lambda: net,
        "traced": lambda: torch.jit.trace(net, example),
        "exported": lambda: torch.export.export(net, example, dynamic_shapes=tuple(shapes)),
    }[form]()
    box, given = BlackBox(model, output_kind="logits"), {"amounts": X, "codes": CODES}
    assert_softmax(box, given, net(torch.tensor(CODES), ROWS))
    with warnings.catch_warnings(action="error", category=WhyboxWarning):
        BlackBox.from_state(box.to_state(), model)
    with pytest.raises(WhyboxError, match="a row for each input"):
        box.predict_proba(given | {"codes": CODES[:3]})


@pytest.mark.parametrize("rows", [CODES, CODES.astype("int8"), pd.DataFrame(CODES), CODES.astype(float)])
def test_whole_numbers_reach_an_embedding_as_indices_and_a_linear_layer_as_floats(rows):
    embedding, linear = nn.EmbeddingBag(5, 2), nn.Linear(3, 2)
    assert_softmax(BlackBox(embedding, output_kind="logits"), rows, embedding(torch.tensor(CODES)))
    assert_softmax(BlackBox(linear, output_kind="logits"), rows, linear(torch.tensor(CODES).float()))


@pytest.mark.parametrize(
    ("problem", "width", "link"),
    [("multi_label_classification", 3, torch.sigmoid), ("regression", 1, torch.clone)],
)
def test_a_config_says_what_a_network_gives(problem, width, link):
    net, images = nn.Sequential(nn.Flatten(), nn.Linear(64, width)), torch.rand(4, 1, 8, 8)
    net.config = SimpleNamespace(problem_type=problem)
    box, expected = BlackBox(net), link(net(images)).detach()
    np.testing.assert_allclose(box.predict_proba(images), expected, atol=1e-6)


@pytest.mark.parametrize(
    "model", [lambda x: (x, np.tile(x, 2)), lambda x: (np.tile(x, 2), x), lambda x: (0.3, x.argmax(1), x)]
)
def test_the_scores_in_a_tuple_are_found_by_their_width(model):
    np.testing.assert_allclose(BlackBox(model, classes=list("abc")).predict_proba(X), softmax(X, axis=1))


def test_a_tuple_is_not_guessed_in_silence():
    with pytest.warns(WhyboxWarning, match="first"):
        BlackBox(lambda x: (x, np.tile(x, 2)), output_kind="logits").predict_proba(X)
    with pytest.raises(WhyboxError, match="one output"):
        BlackBox(lambda x: (np.tile(x, 2), x), output_kind="logits").predict_proba(X)


@pytest.mark.parametrize("width", [1, 3])
def test_a_network_that_declares_nothing_is_read_as_the_user_says(width):
    net = nn.Linear(3, width)
    net.bias.data += 15
    own = net(ROWS).detach()
    with pytest.raises(WhyboxError, match="output_kind"):
        BlackBox(net).predict_proba(X)
    kind, link = ("quantity", own) if width == 1 else ("multilabel-logits", own.sigmoid())
    np.testing.assert_allclose(BlackBox(net, output_kind=kind).predict_proba(X), link, atol=1e-5)
    if width > 1:
        assert_softmax(BlackBox(net, classes=list("abc")), X, own)


@pytest.fixture(scope="module")
def pipelines(tmp_path_factory):
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer, pipeline

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "slow"]
    folder = tmp_path_factory.mktemp("tokenizer")
    (folder / "vocab.txt").write_text("\n".join(words))
    tokenizer = BertTokenizer.from_pretrained(folder)
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}

    def build(names, problem=None):
        labels = dict(enumerate(names))
        config = BertConfig(
            vocab_size=8, id2label=labels, problem_type=problem, initializer_range=1.0, **sizes
        )
        network = BertForSequenceClassification(config).eval()
        logits = network(**tokenizer(TEXTS, return_tensors="pt")).logits.detach().numpy()
        return pipeline("text-classification", network, tokenizer=tokenizer, device="cpu"), logits

    return build


TEXTS = ["good good", "bad slow", "slow good", "bad bad"]


@pytest.mark.parametrize(
    ("names", "problem", "link"),
    [
        (["pos", "neg", "mixed"], None, lambda logits: softmax(logits, axis=1)),
        (["rude", "late"], "multi_label_classification", expit),
        (["value"], "regression", np.asarray),
    ],
)
def test_a_hugging_face_pipeline_gives_every_labels_score(pipelines, names, problem, link):
    pipe, logits = pipelines(names, problem)
    box = BlackBox(pipe)
    np.testing.assert_allclose(box.predict_proba(TEXTS), link(logits), atol=1e-5)
    assert box.classes_.tolist() == names


def test_a_function_around_a_pipeline_is_read_by_its_labels(pipelines):
    pipe, logits = pipelines(["pos", "neg"])
    for options in ({"top_k": None}, {"top_k": 1}, {}):
        box = BlackBox(
            lambda texts, options=options: pipe(texts, **options), classes=["neg", "pos"], batch_size=1
        )
        np.testing.assert_allclose(box.predict_proba(TEXTS), softmax(logits, axis=1)[:, ::-1], atol=1e-5)
    pipe, _ = pipelines(["pos", "neg", "mixed"])
    with pytest.raises(WhyboxError, match="top_k"):
        BlackBox(lambda texts: pipe(texts, top_k=2), classes=["pos", "neg", "mixed"]).predict_proba(TEXTS)


def test_a_subclass_is_a_pipeline_unless_it_answers_in_its_own_way(pipelines):
    pipe, logits = pipelines(["pos", "neg", "mixed"])

    class Raw(type(pipe)):
        def postprocess(self, outputs):
            return outputs["logits"][0].softmax(0).tolist()

    for kind in (type("Plain", (type(pipe),), {}), Raw):
        box = BlackBox(kind(model=pipe.model, tokenizer=pipe.tokenizer))
        np.testing.assert_allclose(box.predict_proba(TEXTS), softmax(logits, axis=1), atol=1e-5)


def test_pairs_are_sent_as_pairs_and_cut_to_the_networks_positions(pipelines):
    pipe, _ = pipelines(["pos", "neg"])
    pipe.tokenizer = copy.deepcopy(pipe.tokenizer)
    pipe.tokenizer.model_max_length = 4096
    first, second = ["good " * 600, "bad"], ["slow", "good slow"]
    tokens = pipe.tokenizer(first, second, truncation=True, max_length=512, padding=True, return_tensors="pt")
    pairs = pd.DataFrame({"text_pair": second, "text": first})
    own = pipe.model(**tokens).logits.softmax(1).detach()
    np.testing.assert_allclose(BlackBox(pipe).predict_proba(pairs), own, atol=1e-4)


@pytest.mark.parametrize("texts", [TEXTS, pd.Series(TEXTS), pd.DataFrame({"text": TEXTS})])
def test_a_bare_network_of_tokens_is_not_given_texts(pipelines, texts):
    with pytest.raises(WhyboxError, match="tokenizer"):
        BlackBox(pipelines(["pos", "neg"])[0].model).predict_proba(texts)


def test_the_one_output_of_a_bare_network_needs_a_kind(pipelines):
    pipe, logits = pipelines(["stars"])
    tokens = dict(pipe.tokenizer(TEXTS, return_tensors="np"))
    with pytest.raises(WhyboxError, match="quantity"):
        BlackBox(pipe.model).predict_proba(tokens)
    np.testing.assert_allclose(BlackBox(pipe.model, output_kind="quantity").predict_proba(tokens), logits)
