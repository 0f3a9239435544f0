"""The image tasks and their black boxes. Trained models are cached under benchmarks/cache."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from whybox.training import train

CACHE = Path(__file__).parents[1] / "cache"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # where Debian's dataset-fashion-mnist puts it
CLASSES = {
    "digits": {1: "1", 4: "4", 7: "7", 9: "9"},
    "letters": dict(enumerate("ABCDEF")),
    "clothes": {0: "T-shirt", 3: "dress", 4: "coat"},
    "ten digits": {digit: str(digit) for digit in range(10)},
}
CONCEPTS = {"digits": 2, "letters": 3, "clothes": 2}


@dataclass(frozen=True)
class Task:
    name: str
    classes: list[str]
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray


def load_task(name, data):
    kept = list(CLASSES[name])
    halves = []
    for split in ("train", "test"):
        images, labels = _fashion(split) if name == "clothes" else _arrays(name, split, Path(data))
        rows = np.isin(labels, kept)
        halves += [images[rows], np.searchsorted(kept, labels[rows])]
    return Task(name, list(CLASSES[name].values()), *halves)


def _arrays(name, split, data):
    with np.load(data / ("emnist_af" if name == "letters" else "mnist") / f"{split}.npz") as file:
        return file["images"], file["labels"]


def _fashion(split):
    stem = "train" if split == "train" else "t10k"
    images = gzip.decompress((FASHION / f"{stem}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / f"{stem}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28), np.frombuffer(
        labels, np.uint8, offset=8
    )


def as_tensor(images):
    pixels = torch.tensor(np.asarray(images)).float() / 255
    return pixels[:, None] if pixels.ndim == 3 else pixels.permute(0, 3, 1, 2)


def network(kind, task):
    channels, side = (*task.train.shape[3:], 1)[0], task.train.shape[1]
    if kind == "mlp":
        layers = [nn.Flatten(), nn.Linear(channels * side**2, 256), nn.ReLU(), nn.Linear(256, 64), nn.ReLU()]
    else:
        layers = []
        for width in (16, 32, 48)[: 2 if side <= 32 else 3]:
            layers += [nn.Conv2d(channels, width, 4, 2, 1), nn.ReLU()]
            channels, side = width, side // 2
        layers += [nn.Flatten(), nn.Linear(channels * side**2, 64), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(64, len(task.classes)))


def trained(build, task, kind, steps=1200, batch=128, rate=2e-3):
    path = CACHE / f"{task.name}-{kind}.pt"
    with torch.random.fork_rng():
        torch.manual_seed(0)
        net = build()
        if not path.exists():

            def loss(_):
                rows = torch.randint(len(task.train), (batch,)).numpy()
                return nn.functional.cross_entropy(
                    net(as_tensor(task.train[rows])), torch.tensor(task.labels[rows])
                )

            train(net, loss, steps, rate=rate, decay=True)
            CACHE.mkdir(exist_ok=True)
            torch.save(net.state_dict(), path)
    net.load_state_dict(torch.load(path, weights_only=True))
    return net.eval()


def black_box(kind, task):
    """A function from uint8 images to probabilities: nothing but calls is possible."""
    if kind == "forest":
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(100, random_state=0).fit(
            task.train.reshape(len(task.train), -1), task.labels
        )
        return lambda images: forest.predict_proba(images.reshape(len(images), -1))
    net = trained(lambda: network(kind, task), task, kind)

    @torch.no_grad()
    def call(images):
        return net(as_tensor(images)).softmax(1).numpy()

    return call
