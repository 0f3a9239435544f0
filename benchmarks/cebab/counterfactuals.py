"""Score named concepts of text against the counterfactuals that people wrote for CEBaB.

    python -m benchmarks.cebab.counterfactuals DATA CACHE

Every method is given the edited aspect's own label. The fine-tuned models are kept in CACHE.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import whybox as wb
from benchmarks.cebab.models import ASPECTS, MODELS, VALUES, codes_of, folders, judge, remembering, split
from benchmarks.cebab.pairs import approximate, distances, pairs_of, s_learner, with_value
from benchmarks.ledger import Ledger
from whybox.domains.text import TextEncoder
from whybox.engine.effects import mean_effects

SEEDS, FEW = range(3), 200
JUDGED = 1000  # pairs for each seed


@dataclass
class Study:
    data: Path
    kept: Path
    scored_on: str = "test"

    def __post_init__(self):
        self.train, self.pairs = (
            split(self.data, "train_exclusive"),
            pairs_of(split(self.data, self.scored_on)),
        )
        self.model = cache(lambda name: remembering(MODELS[name](self.data, self.kept)))
        self.fit = cache(self._fit)

    @cached_property
    def encoder(self):
        """The default one, shared so that each clause is encoded once for all fits."""
        return TextEncoder.of().embed

    @cached_property
    def judge(self):
        return remembering(judge(self.data, self.kept))

    def _fit(self, name: str, labelled: int | None, seed: int) -> wb.ConceptSCM:
        labels = self.train[ASPECTS].sample(labelled or len(self.train), random_state=seed)
        scm = wb.ConceptSCM(self.model(name), encoder=self.encoder, editor="builtin", random_state=seed)
        return scm.fit(self.train.text, labels.reindex(self.train.index))

    def what_ifs(self, scm: wb.ConceptSCM, pairs: pd.DataFrame) -> tuple[np.ndarray, pd.Series]:
        """For each pair, the change in the five probabilities, and the edit that a user is shown."""
        changes, edits = pd.DataFrame(0.0, pairs.index, range(5)), pairs.text.copy()
        for (aspect, new), own in pairs.groupby(["aspect", "new"]):
            answer = scm.what_if(own.text, {aspect: new}, concepts=own.old.to_frame(aspect))
            changes.loc[own.index], edits[own.index] = answer.after - answer.before, answer.inputs
        return changes.to_numpy(), edits

    def errors(self, name: str, labelled: int | None, seed: int) -> dict:
        """The baselines always have all the labels, and read the other aspects as a fit on those does."""
        model, pairs, labels = self.model(name), self.pairs, codes_of(self.train)
        if labelled:  # a third of the families is enough to tell which method is ahead
            pairs = pairs[pairs.family.isin(pairs.family.unique()[::3])]
        start, scores = model(list(pairs.text)), model(list(self.train.text))
        read = codes_of(self.fit("tfidf", None, seed).transform(pairs.text))
        before, after = with_value(read, pairs, pairs.old), with_value(read, pairs, pairs.new)
        found = {
            "nothing": 0 * start,
            "approximate": scores[approximate(labels, after, np.random.default_rng(seed))] - start,
            "s_learner_classes": s_learner(labels, np.eye(5)[scores.argmax(axis=1)], before, after),
            "s_learner": s_learner(labels, scores, before, after),
            "whybox": self.what_ifs(self.fit(name, labelled, seed), pairs)[0],
        }
        true = model(list(pairs.edit)) - start
        return {method: distances(each, true) for method, each in found.items()}

    def effects(self, name: str, seed: int) -> dict:
        """For each aspect and two of its values, on the texts that people moved from either to the other."""
        scm, model, found = self.fit(name, None, seed), self.model(name), []
        for (k, aspect), values in ((a, b) for a in enumerate(ASPECTS) for b in combinations(VALUES, 2)):
            own = self.pairs[
                self.pairs.aspect.eq(aspect) & self.pairs[["old", "new"]].isin(values).all(axis=1)
            ]
            moves = _stars(model(list(own.edit))) - _stars(model(list(own.text)))
            people = np.mean(moves[:, 0] * np.where(own.new == values[1], 1, -1))
            texts = own.groupby(["text", "old"]).size().reset_index(name="pairs")
            # What `effects` does for every concept, for this one alone and against the first value.
            engine = scm._engine(texts.text, texts.old.to_frame(aspect))
            first, second = map(scm.concept_values_[aspect].index, values)
            ours = mean_effects(engine, k, first, _stars, texts.pairs.to_numpy() / len(own))[0][
                :, 0, second, 0
            ]
            figures = dict(zip(["effect", "lower", "upper"], ours, strict=True))
            found.append({"aspect": aspect, "values": values, "people": people} | figures)
        return {"effects": found}

    def judged(self, seed: int) -> dict:
        """The edit that is shown does not depend on the black box."""
        pairs = self.pairs.sample(JUDGED, random_state=seed)
        edits = {"whybox": self.what_ifs(self.fit("tfidf", None, seed), pairs)[1], "people": pairs.edit}
        wanted, found = with_value(self.judge(list(pairs.text)), pairs, pairs.new), {}
        own = pairs.aspect.to_numpy(object)[:, None] == np.array(ASPECTS)
        for writer, texts in edits.items():
            right = self.judge(list(texts)) == wanted
            found[writer] = {"set": right[own].mean(), "kept": (right | own).all(axis=1).mean()}
            found[writer]["both"] = right.all(axis=1).mean()
        return found


def _stars(scores: np.ndarray) -> np.ndarray:
    """The expected number of stars, as the only class."""
    return scores @ np.arange(1.0, 6)[:, None]


def main(study: Study) -> None:
    errors, effects, judged = (Ledger(__file__, name) for name in ("errors", "effects", "judged"))
    for seed in SEEDS:
        for name in MODELS:
            errors.run((name, "all", seed), study.errors, name, None, seed)
            effects.run((name, seed), study.effects, name, seed)
    for seed in SEEDS:
        judged.run((seed,), study.judged, seed)
        for name in MODELS:
            errors.run((name, FEW, seed), study.errors, name, FEW, seed)


if __name__ == "__main__":
    main(Study(*folders(__doc__)))
