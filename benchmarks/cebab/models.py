"""The data; the two black boxes, which give a review 1 to 5 stars; and a judge of what a review says."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

ASPECTS = ["food", "service", "ambiance", "noise"]
VALUES = ["bad", "good", "unmentioned"]
BASE = "sentence-transformers/all-MiniLM-L6-v2"
BATCH, RATE = 16, 1e-4
Model = Callable[[list[str]], np.ndarray]


def folders(description: str | None) -> tuple[Path, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets' folders")
    parser.add_argument("cache", type=Path, help="a folder for the fine-tuned models")
    given = parser.parse_args()
    return given.data, given.cache


def split(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / "cebab" / f"{name}.csv.gz", dtype={"original_id": str})


def codes_of(labels: pd.DataFrame) -> np.ndarray:
    """Texts × aspects: places in `VALUES`, with -1 for no label."""
    return np.column_stack([pd.Index(VALUES).get_indexer(labels[aspect]) for aspect in ASPECTS])


def tfidf(data: Path, kept: Path) -> Model:
    rated = split(data, "train_exclusive").dropna(subset="stars")
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LogisticRegression(C=5, max_iter=500),
    )
    return pipeline.fit(rated.text, rated.stars).predict_proba


def minilm(data: Path, kept: Path) -> Model:
    """MiniLM, fine-tuned once and kept as 8-bit ONNX."""
    if not (file := kept / "minilm.onnx").exists():
        rated = split(data, "train_exclusive").dropna(subset="stars")
        _export(_fine_tuned(BASE, rated.text, rated[["stars"]].to_numpy(int) - 1, epochs=4, frozen=0), file)
    logits = _served(file)
    return lambda texts: softmax(logits(texts), axis=1)


def judge(data: Path, kept: Path) -> Model:
    """Reads the four aspects from a whole text. It is `minilm`, tuned further on texts that no fit sees."""
    if not (file := kept / "judge.onnx").exists():
        minilm(data, kept)
        texts = split(data, "train_inclusive")
        texts = texts[~texts.text.isin(split(data, "train_exclusive").text)]
        _export(_fine_tuned(kept / "minilm", texts.text, codes_of(texts), epochs=1, frozen=2), file)
    logits = _served(file)
    return lambda texts: logits(texts).reshape(len(texts), len(ASPECTS), -1).argmax(axis=2)


def remembering(model: Model) -> Model:
    """The same model, which is asked about each text only once."""
    known: dict[str, np.ndarray] = {}

    def ask(texts: list[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, model(new), strict=True))
        return np.array([known[text] for text in texts])

    return ask


def _served(file: Path) -> Model:
    """It reads one text a call, so no batch alters an answer."""
    import onnxruntime
    from transformers import AutoTokenizer

    tokenizer, options = AutoTokenizer.from_pretrained(BASE), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)

    def logits(texts: list[str]) -> np.ndarray:
        tokens = tokenizer(list(map(str, texts)), truncation=True)["input_ids"]
        return np.vstack([session.run(None, {"tokens": np.array([each])})[0] for each in tokens], dtype=float)

    return logits


def _fine_tuned(base: str | Path, texts: pd.Series, labels: np.ndarray, epochs: int, frozen: int):
    """`labels` is texts × questions, with -1 for none. The embeddings and the first `frozen` layers stay."""
    import torch
    from transformers import (
        AutoModelForSequenceClassification,
        AutoTokenizer,
        get_linear_schedule_with_warmup,
    )

    torch.manual_seed(0)
    rng, tokenizer, values = (
        np.random.default_rng(0),
        AutoTokenizer.from_pretrained(BASE),
        int(labels.max()) + 1,
    )
    network = AutoModelForSequenceClassification.from_pretrained(
        base, num_labels=labels.shape[1] * values, ignore_mismatched_sizes=True
    ).train()
    for part in (network.bert.embeddings, *network.bert.encoder.layer[:frozen]):
        part.requires_grad_(False)
    batches, lengths = -(-len(texts) // BATCH), texts.str.len().to_numpy()
    optimizer = torch.optim.AdamW(
        [each for each in network.parameters() if each.requires_grad], RATE, fused=True
    )
    schedule = get_linear_schedule_with_warmup(optimizer, epochs * batches // 8, epochs * batches)
    for _ in range(epochs):
        alike = np.array_split(np.argsort(lengths + rng.normal(0, 10, len(texts))), batches)
        for at in (alike[turn] for turn in rng.permutation(batches)):
            batch = tokenizer(list(texts.iloc[at]), padding=True, truncation=True, return_tensors="pt")
            logits, wanted = network(**batch).logits.reshape(-1, values), torch.tensor(labels[at]).flatten()
            torch.nn.functional.cross_entropy(logits, wanted, ignore_index=-1).backward()
            optimizer.step(), schedule.step(), optimizer.zero_grad()
    return network.eval()


def _export(network, file: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic

    file.parent.mkdir(parents=True, exist_ok=True)
    network.save_pretrained(file.with_suffix(""))
    network.set_attn_implementation("eager")
    full, example = file.with_suffix(".full.onnx"), (torch.ones((1, 9), dtype=torch.long),)
    torch.onnx.export(
        network, example, full, input_names=["tokens"], dynamic_axes={"tokens": {1: "length"}}, dynamo=False
    )
    quantize_dynamic(full, file, per_channel=True)


MODELS = {"minilm": minilm, "tfidf": tfidf}
