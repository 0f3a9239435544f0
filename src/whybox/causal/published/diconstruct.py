"""DiConStruct (Moreira, Bono, Cardoso, Saleiro, Figueiredo and Bizarro, 2024).

logit ĉ_k = b_k + logit u_k + Σ_parents w_jk · logit ĉ_j, and the score is one more node, without a u. A
variable with V values has V − 1 logits, each against its first value; V = 2 is the published form.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from whybox.causal.published.layout import Layout
from whybox.randomness import forked, torch_rng
from whybox.supervised.network import WIDTH, ExogenousNetwork, perceptron


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    with forked():
        return nn.Sequential(*perceptron(inputs, WIDTH, WIDTH, outputs))


class DiConStruct(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.free = [size - 1 for size in layout.sizes]
        self.blocks = [
            sum(self.free[j] for j in parents) * self.free[k] for k, parents in enumerate(layout.parents)
        ]
        sizes, terms = np.array(layout.sizes[:-1]), sum(self.free[:-1])
        self.exogenous = ExogenousNetwork(layout.features, sizes, layout.shared_layers, layout.concept_layers)
        self.biases = nn.Parameter(torch.zeros(sum(self.free)))
        if layout.local:
            self.local_edges = _perceptron(terms + self.free[-1] * layout.local_score, sum(self.blocks))
        else:
            self.edges = nn.Parameter(0.1 * torch.randn(1, sum(self.blocks), generator=torch_rng()))
        self.discriminator = _perceptron(terms, 1)

    def abduct(self, features: Tensor) -> list[Tensor]:
        """Each concept's logit u."""
        logits = self.exogenous(features)[0]
        logits = (logits[:, :, 1:] - logits[:, :, :1]).unbind(1)
        return [each[:, :free] for each, free in zip(logits, self.free, strict=False)]

    def predict(
        self, u: list[Tensor], scores: Tensor, do: Tensor | None = None, clamp: float = 0.0
    ) -> list[Tensor]:
        """Each node's logits. A concept that `do` sets has its value with probability 1 − `clamp`."""
        if self.layout.local:
            seen = [*map(probabilities, u), *([scores[:, 1:]] if self.layout.local_score else [])]
            edges = self.local_edges(torch.cat(seen, dim=1)).split(self.blocks, dim=1)
        else:
            edges = self.edges.split(self.blocks, dim=1)
        biases, nodes = self.biases.split(self.free), [*u, u[0].new_zeros(len(u[0]), self.free[-1])]
        for k in self.layout.order:
            nodes[k] = nodes[k] + biases[k]
            if self.blocks[k]:
                causes = torch.cat([nodes[j] for j in self.layout.parents[k]], dim=1)
                weights = edges[k].unflatten(1, (-1, self.free[k]))
                nodes[k] = nodes[k] + (causes[:, :, None] * weights).sum(dim=1)
            if do is not None and k < len(u) and self.free[k]:
                hot = functional.one_hot(do[:, k].clamp(min=0), self.free[k] + 1).to(nodes[k])
                forced = (hot[:, 1:] - hot[:, :1]) * np.log((1 - clamp) * self.free[k] / clamp)
                nodes[k] = torch.where(do[:, k, None] >= 0, forced, nodes[k])
        return nodes

    def noise(self, design: np.ndarray) -> list[np.ndarray]:
        """`abduct` for arrays, with a logit for every value."""
        return [with_base(each).numpy() for each in self.abduct(torch.tensor(design))]

    def nodes(
        self, design: np.ndarray, scores: np.ndarray, do: np.ndarray | None, clamp: float
    ) -> list[np.ndarray]:
        """The same of `predict`."""
        u, set_to = self.abduct(torch.tensor(design)), None if do is None else torch.tensor(do).long()
        return [with_base(each).numpy() for each in self.predict(u, torch.tensor(scores), set_to, clamp)]

    def fit_loss(self, nodes: list[Tensor], codes: Tensor, scores: Tensor, concept_weight: float) -> Tensor:
        """β·L_C + L_D for each row. A missing label (-1) adds nothing."""
        loss = partial(functional.cross_entropy, reduction="none")
        concepts = sum(loss(with_base(e), codes[:, k], ignore_index=-1) for k, e in enumerate(nodes[:-1]))
        return concept_weight * concepts + loss(with_base(nodes[-1]), scores)

    def independence_losses(self, u: list[Tensor]) -> tuple[Tensor, Tensor]:
        """L_E, which trains only the exogenous network, and the loss that trains only the discriminator."""
        terms = [probabilities(each) for each in u]
        joint = torch.cat(terms, dim=1)
        shuffled = torch.cat([e.detach()[torch.randperm(len(e), generator=torch_rng())] for e in terms], 1)
        frozen = {name: each.detach() for name, each in self.discriminator.named_parameters()}
        real, fake = self.discriminator(torch.cat([joint.detach(), shuffled])).chunk(2)
        telling = functional.softplus(-real).mean() + functional.softplus(fake).mean()
        return functional_call(self.discriminator, frozen, joint).mean(), telling


def with_base(logits: Tensor) -> Tensor:
    return functional.pad(logits, (1, 0))


def probabilities(logits: Tensor) -> Tensor:
    """Of each value but the first."""
    return logits.sigmoid() if logits.shape[1] == 1 else with_base(logits).softmax(dim=1)[:, 1:]
