"""Training DiConStruct, and asking it the questions that the default is asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from whybox.asking.query import Answers, Query
from whybox.concepts.labels.network import NO_SUCH_VALUE
from whybox.errors import WhyboxError
from whybox.scm.discrete.counterfactuals import Scale
from whybox.scm.published.diconstruct import DiConStruct, Layout, with_base
from whybox.training import Checkpoint, load_weights, train, weights_of

STEPS, BATCH, RATE = 1500, 256, 0.005
PATIENCE = 15  # checks without a gain, as in the authors' scripts
AT_ONCE = 8192


@dataclass(frozen=True)
class Published:
    layout: Layout
    weights: dict[str, np.ndarray]
    clamp: float

    @cached_property
    def module(self) -> DiConStruct:
        with torch.random.fork_rng(devices=[]):
            module = DiConStruct(self.layout)
        load_weights(module, self.weights)
        return module.double().requires_grad_(False)

    def exogenous(self, design: np.ndarray) -> list[Tensor]:
        return self.module.abduct(torch.tensor(design))

    def nodes(
        self, design: np.ndarray, scores: np.ndarray | None, do: np.ndarray | None = None
    ) -> list[Tensor]:
        if scores is None and self.layout.local_score:
            raise WhyboxError(
                "Local weights read the black box's score. Pass scores=, or load with the model."
            )
        given = torch.tensor(np.zeros((len(design), 2)) if scores is None else scores)
        u = self.exogenous(design)
        return self.module.predict(u, given, None if do is None else torch.tensor(do).long(), self.clamp)

    def padded(self, nodes: list[Tensor]) -> np.ndarray:
        """The concepts' logits as a teacher gives them: rows × concepts × values."""
        sizes = self.layout.sizes[:-1]
        logits = np.full((len(nodes[0]), len(sizes), max(sizes)), NO_SUCH_VALUE)
        for k, size in enumerate(sizes):
            logits[:, k, :size] = with_base(nodes[k]).numpy()
        return logits


def fit_published(
    layout: Layout,
    design: np.ndarray,
    codes: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
    *,
    independence: float,
    concept_weight: float,
    clamp: float,
    device: str,
    checkpoint: Checkpoint | None,
    title: str | None,
) -> Published:
    module = DiConStruct(layout).to(device)
    x, y, w = (
        torch.tensor(each, dtype=torch.float32).to(device)
        for each in (design, scores, weights / weights.mean())
    )
    labels, order = torch.tensor(codes).long().to(device), torch.randperm(len(x))
    watched, used = order.tensor_split([min(max(len(x) // 8, 1), 4000)])

    def fit_loss(rows: Tensor) -> tuple[Tensor, list[Tensor]]:
        u = module.abduct(x[rows])
        losses = module.fit_loss(module.predict(u, y[rows]), labels[rows], y[rows], concept_weight)
        return (losses * w[rows]).mean(), u

    def loss(_: int) -> Tensor:
        value, u = fit_loss(used[torch.randint(len(used), (BATCH,))])
        if not independence:
            return value
        dependence, telling = module.independence_losses(u)
        return value + independence * dependence + telling

    def validate() -> float:
        value, u = fit_loss(watched)
        # A divergence cannot be negative; an estimate that is shows only a discriminator lagging behind.
        return float(
            value + (independence * module.independence_losses(u)[0].clamp(min=0) if independence else 0)
        )

    train(
        module,
        loss,
        STEPS,
        rate=RATE,
        decay=True,
        validate=validate,
        every=25,
        patience=PATIENCE,
        title=title,
        checkpoint=checkpoint,
    )
    return Published(layout, weights_of(module), clamp)


@dataclass(frozen=True)
class PublishedWhatIfs:
    """The counterpart of `Counterfactuals`. It keeps no remainder, and has no bootstrap and no edits."""

    published: Published
    query: Query

    @cached_property
    def nodes(self) -> list[Tensor]:
        return self.published.nodes(self.query.design, self.query.scores)

    @cached_property
    def predicted(self) -> np.ndarray:
        return with_base(self.nodes[-1]).softmax(dim=1).numpy()

    @property
    def before(self) -> np.ndarray:
        return self.predicted

    def measurable(self, concepts: np.ndarray) -> bool:
        return False

    def answer(self, row: np.ndarray, do: np.ndarray, on_box: bool, scale: Scale | None = None) -> Answers:
        starts = range(0, max(len(row), 1), AT_ONCE)
        return Answers.joined(
            [self._answer(row[at : at + AT_ONCE], do[at : at + AT_ONCE], scale) for at in starts]
        )

    def _answer(self, row: np.ndarray, do: np.ndarray, scale: Scale | None) -> Answers:
        scores = self.query.scores
        nodes = self.published.nodes(self.query.design[row], None if scores is None else scores[row], do)
        after = with_base(nodes[-1]).softmax(dim=1).numpy()
        after = after if scale is None else scale(after)
        logits = self.published.padded(nodes)
        moved = np.abs(logits - self.published.padded([node[row] for node in self.nodes])).max(axis=2) > 1e-9
        codes = np.where(do >= 0, do, np.where(moved, logits.argmax(axis=2), self.query.codes[row]))
        nothing = np.zeros(len(row), dtype=int)
        return Answers(after, after, after, codes, nothing == 0, nothing, nothing.astype(float))
