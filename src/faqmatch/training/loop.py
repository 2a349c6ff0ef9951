"""The training loop that every model shares."""

import copy
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from faqmatch.errors import InvalidInputError

_WARM_UP = 0.1
_BATCHES_SORTED_TOGETHER = 20


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int = 32
    seed: int = 0


@dataclass(frozen=True)
class Objective:
    """The length of each training example, the loss of a batch of them, and a validation score to maximise."""

    lengths: Sequence[int]
    loss: Callable[[list[int]], Tensor]
    score: Callable[[], float]


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fit(model: nn.Module, objective: Objective, schedule: Schedule) -> list[float]:
    """Train, and return the score after each epoch. The model is left with the weights of the best one."""
    torch.manual_seed(schedule.seed)
    random = np.random.default_rng(schedule.seed)
    device = next(model.parameters()).device
    steps = schedule.epochs * math.ceil(len(objective.lengths) / schedule.batch_size)
    optimiser = torch.optim.AdamW(model.parameters(), schedule.learning_rate, fused=True)
    rate = linear_decay(optimiser, steps)
    scores: list[float] = []
    best = model.state_dict()
    # A log file gets a line now and then, not ten a second. Batches differ in length, so the rate is not smoothed.
    interval = 0.5 if sys.stderr.isatty() else 15
    with tqdm(total=steps, unit="batch", smoothing=0, mininterval=interval, maxinterval=4 * interval) as progress:
        for epoch in range(1, schedule.epochs + 1):
            progress.set_description(f"epoch {epoch}/{schedule.epochs}", refresh=False)
            model.train()
            for batch in batches_of(objective.lengths, schedule.batch_size, random):
                with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
                    loss = objective.loss(batch)
                torch.autograd.backward(loss)
                if not nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
                    raise InvalidInputError(
                        f"Training diverged in epoch {epoch}.",
                        f"Give a --learning-rate below {schedule.learning_rate:g}.",
                    )
                optimiser.step()
                optimiser.zero_grad()
                rate.step()
                progress.update()
            scores.append(objective.score())
            progress.set_postfix_str(f"held-out {scores[-1]:.3f}", refresh=False)
            if best_epoch(scores) == epoch:
                best = copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    return scores


def linear_decay(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """The rate rises during a warm-up, and then falls to 0."""
    return torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / math.ceil(_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP), 1)
    )


def best_epoch(scores: Sequence[float]) -> int:
    """Counted from 1. A tie goes to the later epoch, since a small validation set saturates before training ends."""
    return len(scores) - int(np.argmax(scores[::-1]))


def batches_of(lengths: Sequence[int], size: int, random: np.random.Generator) -> list[list[int]]:
    """Random batches of examples that are about equally long, so that little work goes into padding."""
    order, span = random.permutation(len(lengths)).tolist(), size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(order), span):
        order[start : start + span] = sorted(order[start : start + span], key=lengths.__getitem__)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[place] for place in random.permutation(len(batches))]


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware supports bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
