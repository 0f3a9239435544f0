"""When a long fit has stopped gaining on images that it does not train on."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

EVERY = 100
PATIENCE = 3
GAIN = 0.01  # the share by which the held-out loss must fall


class Plateau(nn.Module):
    """Gives the step at which training ends. Its state is in buffers, so that a checkpoint holds it."""

    best: Tensor
    best_step: Tensor
    end: Tensor

    def __init__(self, held_out: Callable[[], float], first: int, steps: int) -> None:
        """A plateau is sought from step `first` until the last third, where the rate is falling anyway."""
        super().__init__()
        self.held_out, self.first, self.steps = held_out, first, steps
        self.possible = first + (PATIENCE + 1) * EVERY < steps * 2 // 3
        for name, value in {"best": torch.inf, "best_step": first, "end": steps}.items():
            self.register_buffer(name, torch.tensor(value))

    def forward(self, step: int) -> int:
        watching = self.possible and self.first < step < self.steps * 2 // 3 and self.end == self.steps
        if watching and step % EVERY == 0:
            loss = self.held_out()
            if loss < (1 - GAIN) * self.best:
                self.best.fill_(loss)
                self.best_step.fill_(step)
            elif step - self.best_step >= PATIENCE * EVERY:
                # Edits sharpen as the rate falls to nothing, so the fit gets a short fall, and no sudden end.
                self.end.fill_(step + self.steps // 8)
        return int(self.end)
