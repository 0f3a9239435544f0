"""Recourse beside DiCE, on the same rows and within the same limits. Both are judged by code of this file."""

import contextlib
import io
import time

import dice_ml
import numpy as np
import pandas as pd
from raiutils.exceptions import UserConfigValidationException
from scipy.stats import percentileofscore

from benchmarks.ledger import Ledger, data_folder
from benchmarks.tabular.advice import adverse, fitted
from benchmarks.tabular.tasks import TASKS

ROWS = 100
OVERSHOOT = 1.25
TIED = {"education": "education_num"}  # one fact in two columns


class Limits:
    """A task's constraints, in plain pandas."""

    def __init__(self, task):
        self.task, self.stated, train = task, task.constraints, task.train
        self.spellings = {a: train.groupby(b)[a].first() for a, b in TIED.items() if a in train}
        self.sources = [name for name in train if name not in {*self.stated.derived, *self.spellings}]
        self.free = [name for name in self.sources if name not in self.stated.fixed]
        numbers = train.select_dtypes("number")
        self.low, self.high, self.spread = numbers.min(), numbers.max(), numbers.std()
        self.amounts = [name for name in self.sources if name in numbers and train[name].nunique() > 2]

    def completed(self, rows):
        """The model's inputs, from the source columns."""
        kinds = self.task.train.dtypes
        rows = rows[self.sources].astype({n: float if n in self.low else kinds[n] for n in self.sources})
        for name, formula in self.stated.derived.items():
            rows[name] = rows.eval(formula).replace(np.inf, np.nan)
        for name, spelling in self.spellings.items():
            rows[name] = rows[TIED[name]].map(spelling).astype(kinds[name])
        return rows[kinds.index]

    def possible(self, new, old):
        """Within the requirements, and within the data's range where a derived column changed."""
        kept = np.ones(len(new), dtype=bool)
        for rule in self.stated.require:
            kept &= new.eval(rule).to_numpy()
        for name in self.stated.derived:
            was, now = old[name].to_numpy(), new[name].to_numpy()
            kept &= (now >= np.fmin(was, self.low[name])) & (now <= np.fmax(was, self.high[name]))
        return kept

    def ranks(self, rows):
        known = self.task.train
        return rows[self.amounts].apply(lambda e: percentileofscore(known[e.name].dropna(), e, kind="mean"))

    def figures(self, old, new, seconds):
        """Of advice that the model confirms and that keeps every limit."""
        changed = new[self.sources].astype(object) != old[self.sources].astype(object)
        step = new[self.amounts] - old[self.amounts]
        kept = self.possible(new, old) & ~changed[list(self.stated.fixed)].any(axis=1)
        kept &= (step[list(self.stated.only_up)] >= 0).all(axis=1)
        kept &= (step[list(self.stated.only_down)] <= 0).all(axis=1)
        found = kept & (self.task.model.predict(new) == self.task.favourable)
        size = (step.abs() / self.spread[self.amounts]).sum(axis=1)
        size += (others := changed.drop(columns=self.amounts).sum(axis=1))
        further = (old[self.amounts] + OVERSHOOT * step).clip(self.low, self.high, axis=1)[self.amounts]
        further = self.completed(new.assign(**further.round().where(step != 0, old[self.amounts])))
        holds = self.task.model.predict(further) == self.task.favourable
        return {
            "found": found.mean(),
            "columns": changed.sum(axis=1)[found].mean(),
            "percentiles": (self.ranks(new) - self.ranks(old))
            .abs()
            .sum(axis=1)
            .add(50 * others)[found]
            .mean(),
            "size": size[found].mean(),
            "overshot": holds[found].mean(),
            "rows_a_second": len(old) / seconds,
        }


class Completing:
    """DiCE knows no constraint between columns, so its model completes rows, and refuses bad ones."""

    def __init__(self, limits):
        self.limits, self.row = limits, None

    def predict_proba(self, rows):
        task, rows = self.limits.task, self.limits.completed(rows)
        chance = task.model.predict_proba(rows)[:, list(task.model.classes_).index(task.favourable)]
        chance = chance * self.limits.possible(rows, self.row)
        return np.column_stack([1 - chance, chance])


def with_dice(task, rows):
    limits, advised = Limits(task), []
    model, known = Completing(limits), task.train[limits.sources].dropna()
    words = dict.fromkeys(known.columns.difference(limits.amounts), str)
    data = dice_ml.Data(
        dataframe=known.astype(words).assign(y=0), continuous_features=limits.amounts, outcome_name="y"
    )
    dice = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method="random")
    start = time.process_time()
    for label in rows.index:
        model.row = row = rows.loc[[label]]
        ranges = {name: [limits.low[name], limits.high[name]] for name in limits.amounts}
        for end, names in enumerate((limits.stated.only_up, limits.stated.only_down)):
            for name in names:
                ranges[name][end] = row[name].item()
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                [made] = dice.generate_counterfactuals(
                    row[limits.sources].astype(words), 1, desired_class=1,
                    features_to_vary=limits.free, permitted_range=ranges, random_seed=0,
                ).cf_examples_list  # fmt: skip
            advised.append(made.final_cfs_df_sparse[limits.sources].astype(object))
        except UserConfigValidationException as error:
            if "No counterfactuals found" not in str(error):
                raise
            advised.append(row[limits.sources].astype(object))
    seconds = time.process_time() - start
    return limits.figures(rows, limits.completed(pd.concat(advised).set_axis(rows.index)), seconds)


def with_whybox(task, rows):
    scm, start = fitted(task), time.process_time()
    advice = scm.recourse(rows, to=task.favourable)
    return Limits(task).figures(rows, advice.inputs, time.process_time() - start)


def compared(task, method):
    """DiCE takes no row with an empty cell, nor one beyond the data's range."""
    rows, limits = adverse(task).dropna(), Limits(task)
    numbers = rows[limits.low.index]
    return method(task, rows[((numbers >= limits.low) & (numbers <= limits.high)).all(axis=1)][:ROWS])


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for name in ("loans", "adult", "brfss2015"):
        for title, method in (("whybox", with_whybox), ("DiCE", with_dice)):
            ledger.run((name, title), compared, TASKS[name](data), method)
