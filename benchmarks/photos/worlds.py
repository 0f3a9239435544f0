"""Tasks whose truth is planted, with black boxes that differ in what they read."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from benchmarks.photos.boxes import body, fitted
from benchmarks.photos.marks import plant
from benchmarks.photos.tasks import Task, load

MARKED = 4  # tulips
TAUGHT = 800


@dataclass(frozen=True, eq=False)
class Shortcut:
    task: Task  # with the mark on half of one class
    masks: np.ndarray  # the truth, for the task's test images
    reads: object  # a box that was taught to know that class by the mark, and by the flowers too
    blind: object  # one that was taught that the mark means nothing
    others: tuple  # test images of the other classes, without the mark and with it

    def swayed(self, box):
        """The share of the other classes' images that the mark turns to its class."""
        plain, marked = (box.head.predict(box.body.kept_features(each)) == MARKED for each in self.others)
        return float(marked[~plain].mean())


@lru_cache(6)
def shortcut(mark, kind, data, folder):
    """Flowers with the mark "sticker", "watermark" or "ruler", and boxes of the kind "resnet" or "vit"."""
    task = load("flowers", data)

    def on_half(images, labels, seed):
        return plant(mark, images, (labels == MARKED) & (np.cumsum(labels == MARKED) % 2 == 0), seed)

    def on_all(images, seed):
        return plant(mark, images, np.ones(len(images), bool), seed)[0]

    train, (test, masks) = on_half(task.train, task.labels, 0)[0], on_half(task.test, task.test_labels, 1)
    lesson, others = on_all(task.train[:TAUGHT], 2), task.test[task.test_labels != MARKED][:200]
    boxes = (
        fitted(body(kind, data, folder), task.classes, (task.train, task.labels), (lesson, marked))
        for marked in (np.full(TAUGHT, MARKED), task.labels[:TAUGHT])
    )
    return Shortcut(replace(task, train=train, test=test), masks, *boxes, (others, on_all(others, 3)))
