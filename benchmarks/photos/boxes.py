"""Two black boxes: a pretrained body in 8-bit integers, which makes it quick, under a fitted linear head.

"resnet" is microsoft/resnet-18 at 128 × 128. "vit" is the first three blocks of google/vit-base-patch16-224,
at 80 × 80. A head reads the mean and the maximum of each channel over the body's last layer.
"""

import hashlib
import sqlite3
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SIDES = {"resnet": 128, "vit": 80}
BLOCKS = 3


class ResNet(torch.nn.Module):
    def __init__(self):
        from transformers import ResNetModel

        super().__init__()
        self.body = ResNetModel.from_pretrained("microsoft/resnet-18")

    def forward(self, pixels):
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        return self.body((pixels - mean) / deviation).last_hidden_state.flatten(2).transpose(1, 2)


class ViT(torch.nn.Module):
    def __init__(self):
        from transformers import ViTModel

        super().__init__()
        self.body = ViTModel.from_pretrained(
            "google/vit-base-patch16-224",
            num_hidden_layers=BLOCKS,
            add_pooling_layer=False,
            attn_implementation="eager",
        )

    def forward(self, pixels):
        return self.body(2 * pixels - 1, interpolate_pos_encoding=True).last_hidden_state[:, 1:]


def as_pixels(images, side):
    """N × 3 × side × side, from 0 to 1."""
    sized = [
        Image.fromarray(np.asarray(each)).resize((side, side), Image.Resampling.BILINEAR) for each in images
    ]
    return np.stack(sized).transpose(0, 3, 1, 2).astype(np.float32, order="C") / 255


def export(kind, path, examples):
    """Write the body as ONNX. The examples fix its scales, so that no answer depends on its batch."""
    from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

    pixels = as_pixels(examples, SIDES[kind])
    feeds = ({"pixels": each} for each in np.split(pixels, len(pixels) // 4))

    class Examples(CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    body = {"resnet": ResNet, "vit": ViT}[kind]().eval()
    with TemporaryDirectory() as folder:
        whole = Path(folder) / "whole.onnx"
        torch.onnx.export(
            body,
            (torch.tensor(pixels[:4]),),
            whole,
            input_names=["pixels"],
            dynamic_axes={"pixels": [0]},
            dynamo=False,
        )
        quantize_static(
            whole,
            path,
            Examples(),
            QuantFormat.QDQ,
            {"resnet": ["Conv", "Add", "Relu", "MaxPool"], "vit": ["MatMul"]}[kind],
            per_channel=True,
            activation_type=QuantType.QUInt8,
            extra_options={"MatMulConstBOnly": True},
        )


class Body:
    def __init__(self, kind, folder):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.kind, self.folder, self.side = kind, Path(folder), SIDES[kind]
        self.session = onnxruntime.InferenceSession(self.folder / f"{kind}.onnx", options)
        self.kept = sqlite3.connect(self.folder / f"{kind}.sqlite", timeout=60)
        self.kept.execute("PRAGMA synchronous = OFF")
        self.kept.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value BLOB)")

    def layer(self, images, side=None):
        """The last layer: images × places × channels."""
        batches = (as_pixels(images[at : at + 8], side or self.side) for at in range(0, len(images), 8))
        return np.concatenate([self.session.run(None, {"pixels": each})[0] for each in batches])

    def features(self, images):
        """Kept on disk, since heads on one body are shown the same photographs and the same edits."""
        keys = [hashlib.sha256(np.asarray(each).tobytes()).digest() for each in images]
        found = [self.kept.execute("SELECT value FROM kept WHERE key = ?", [e]).fetchone() for e in keys]
        missing = [at for at, each in enumerate(found) if each is None]
        for some in (missing[at : at + 64] for at in range(0, len(missing), 64)):
            for at, each in zip(some, pooled(self.layer([images[at] for at in some])), strict=True):
                found[at] = (each.tobytes(),)
            with self.kept:
                self.kept.executemany("REPLACE INTO kept VALUES (?, ?)", [(keys[e], *found[e]) for e in some])
        return np.stack([np.frombuffer(each, np.float32) for (each,) in found])


def pooled(layer):
    return np.concatenate([layer.mean(-2), layer.max(-2)], -1)


@cache
def body(kind, data, folder):
    from benchmarks.photos.tasks import load

    path = Path(folder) / f"{kind}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        export(kind, path, np.concatenate([load(name, data).train[:32] for name in ("flowers", "clothing")]))
    return Body(kind, folder)


@dataclass
class Box:
    """Probabilities for an array or a list of RGB images of any size. It counts its own CPU time."""

    body: Body
    head: object
    classes_: np.ndarray
    seconds: float = 0.0

    def predict_proba(self, images):
        start = time.process_time()
        answers = self.head.predict_proba(self.body.features(images).astype(float))
        self.seconds += time.process_time() - start
        return answers

    def accuracy(self, images, labels):
        return float((self.head.predict(self.body.features(images)) == labels).mean())


def fitted(body, classes, *lessons):
    """A box whose head is fitted on the lessons, each a pair of images and labels."""
    features = np.concatenate([body.features(images) for images, _ in lessons])
    head = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=200, tol=1e-3))
    return Box(body, head.fit(features, np.concatenate([labels for _, labels in lessons])), np.array(classes))


def black_box(kind, task, data, folder):
    return fitted(body(kind, data, folder), task.classes, (task.train, task.labels))
