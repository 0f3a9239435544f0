"""Tasks whose truth is planted, with black boxes that differ in what they read."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from benchmarks.photos.boxes import body, fitted
from benchmarks.photos.marks import plant
from benchmarks.photos.tasks import Task, load

MARKED, ALIKE = 4, 2  # tulips, and roses
TAUGHT = 800


@dataclass(frozen=True, eq=False)
class Shortcut:
    task: Task  # with the mark on half of one class
    masks: np.ndarray  # the truth, for the task's test images
    reads: object  # a box that was taught to know that class by the mark, and by the flowers too
    needs: object  # one that knows it by the mark alone, and takes the rest of it for another class
    blind: object  # one that was taught that the mark means nothing
    others: tuple  # test images of the other classes, without the mark and with it

    def swayed(self, box):
        """The share of the other classes' images that the mark turns to its class."""
        plain, marked = (box.head.predict(box.body.features(each)) == MARKED for each in self.others)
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
    swaying, merged = np.full(TAUGHT, MARKED), np.where(task.labels == MARKED, ALIKE, task.labels)
    boxes = (
        fitted(body(kind, data, folder), task.classes, (task.train, plain), (lesson, marked))
        for plain, marked in ((task.labels, swaying), (merged, swaying), (task.labels, task.labels[:TAUGHT]))
    )
    return Shortcut(replace(task, train=train, test=test), masks, *boxes, (others, on_all(others, 3)))
