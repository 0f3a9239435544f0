"""Are reasons true, helpful and the same for every seed? Does recourse work when its CSV is applied?"""

import csv
import io
import time

import numpy as np

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.tasks import TASKS

ROWS = 1000
SEEDS = 5
DOLLARS = 150_000  # the value under which a district's estimate counts as adverse


def fitted(task, seed=0, concepts=None):
    threshold = DOLLARS if task.adverse is None else None
    scm = wb.ConceptSCM(task.model, constraints=task.constraints, threshold=threshold, random_state=seed)
    return scm.fit(task.train, concepts or task.concepts)


def decisions(task):
    return ("low", "high") if task.adverse is None else (task.adverse, task.favourable)


def is_adverse(task, rows):
    answers = task.model.predict(rows)
    return answers < DOLLARS if task.adverse is None else answers == task.adverse


def adverse(task):
    return task.test[is_adverse(task, task.test)][:ROWS]
