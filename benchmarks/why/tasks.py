"""The inputs, and the stock models in 8-bit integers, which makes them quick enough for the peers."""

import argparse
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import pandas as pd
import torch
from scipy.special import softmax

import whybox as wb
from benchmarks.photos.boxes import Box, body
from whybox.domains.text import Text
from whybox.domains.text.pieces import words

RESNET = "microsoft/resnet-18"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LONGEST = 80  # words, in a short review


def arguments(description, count):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets' folders")
    parser.add_argument("cache", type=Path, help="for the models, and the peers' rankings")
    parser.add_argument("--count", type=int, default=count, help="inputs of each data set")
    asked = parser.parse_args()
    asked.cache.mkdir(parents=True, exist_ok=True)
    return asked.data, asked.cache, asked.count


def reviews(data, part="test", longest=LONGEST):
    """Shuffled pairs of a review and a person's rewrite of it."""
    texts = pd.read_csv(Path(data) / "imdb_pairs" / f"{part}.tsv.gz", sep="\t")["Text"].to_numpy()
    pairs = np.random.default_rng(0).permutation(texts.reshape(-1, 2)).tolist()
    return [(old, new) for old, new in pairs if len(old.split()) <= longest and old != new]


def pointed(text, spans):
    """Whether each word of a text lies in one of the spans."""
    return np.array([any(a <= start < b for a, b in spans) for start, _ in words(text)], bool)


def rewritten(text, rewrite):
    """Whether each word of a text is gone from its rewrite."""
    real = Text().open([text])
    return real.differences(real.edited([rewrite]))[0]


def timed(task, name, x):
    """On the stock pipeline itself. Only the time within its network counts as the model's."""
    from transformers import pipeline

    model, seconds = pipeline(task, name), []
    model.model.register_forward_pre_hook(lambda *_: seconds.append(-time.process_time()))
    model.model.register_forward_hook(lambda *_: seconds.append(time.process_time()))
    start = time.process_time()
    why = wb.why(model, x)
    return {
        "model": sum(seconds),
        "own": time.process_time() - start - sum(seconds),
        "sentence": why.sentence,
    }


class ImageNetHead:
    """The stock model's own last layer, on the means among a body's features."""

    def __init__(self):
        from transformers import ResNetForImageClassification

        stock = ResNetForImageClassification.from_pretrained(RESNET)
        self.weight, self.bias = (each.detach().numpy() for each in stock.classifier.parameters())
        self.classes = [f"{name.partition(',')[0]} {at}" for at, name in stock.config.id2label.items()]

    def predict_proba(self, features):
        return softmax(features[:, : self.weight.shape[1]] @ self.weight.T + self.bias, axis=1)


@cache
def resnet(data, folder):
    head = ImageNetHead()
    return Box(body("resnet", data, folder), head, np.array(head.classes))


class DistilBert:
    """Each text is asked alone, so that no answer depends on its batch."""

    classes_ = np.array(["negative", "positive"])

    def __init__(self, folder):
        from transformers import AutoTokenizer

        path, options = Path(folder) / "distilbert.onnx", onnxruntime.SessionOptions()
        if not path.exists():
            _export(path)
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.tokenizer, self.known = AutoTokenizer.from_pretrained(DISTILBERT), {}

    def predict_proba(self, texts):
        for text in set(map(str, texts)) - self.known.keys():
            tokens = self.tokenizer(text, truncation=True, return_tensors="np")["input_ids"]
            self.known[text] = softmax(self.session.run(None, {"tokens": tokens})[0][0].astype(float))
        return np.array([self.known[each] for each in texts])


def _export(path):
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.stock = AutoModelForSequenceClassification.from_pretrained(
                DISTILBERT, attn_implementation="eager"
            )

        def forward(self, tokens):
            return self.stock(tokens).logits

    with TemporaryDirectory() as folder:
        whole, example = Path(folder) / "whole.onnx", (torch.arange(1000, 1012)[None],)
        axes = {"tokens": [1]}
        torch.onnx.export(
            Logits().eval(), example, whole, input_names=[*axes], dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(whole, path, ["MatMul"], per_channel=True, reduce_range=True)
