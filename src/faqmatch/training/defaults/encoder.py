"""Trains an encoder's adapter to tell an FAQ's entries apart by what customers write."""

import random
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from faqmatch.language.passages import summary_of
from faqmatch.training.defaults.pairs import intent_tasks, is_held_out, reserved_queries
from faqmatch.training.defaults.tasks import Task, written
from faqmatch.training.loop import has_bfloat16, linear_decay
from faqmatch.training.networks import EncoderNetwork
from faqmatch_index.known_models import ADAPTERS

_RANK, _LEARNING_RATE, _SCALE = 16, 1.2e-3, 20
_MOST_TOKENS, _TEXTS_AT_ONCE, _QUERIES_PER_STEP = 80, 24, 50
# A part of the update keeps most of the gain, and more of what the base knew (Wortsman et al., 2022).
_SHARE_KEPT = 0.6


class LowRank(nn.Module):
    """It adds its update to the output of a linear layer."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(_RANK, layer.in_features) / (3 * layer.in_features) ** 0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, _RANK))
        layer.register_forward_hook(lambda _, inputs, outputs: outputs + inputs[0] @ self.down.T @ self.up.T)


def train_encoder(name: str, data: Path, *, multilingual: bool) -> None:
    torch.manual_seed(0)
    adapter, steps = ADAPTERS[name], _steps(data, multilingual=multilingual)
    network = EncoderNetwork(adapter.base).eval().requires_grad_(False)
    network.max_tokens = _MOST_TOKENS
    layers = network.transformer.encoder.named_modules(prefix="encoder")
    updates = {layer: LowRank(module) for layer, module in layers if isinstance(module, nn.Linear)}
    optimiser = torch.optim.AdamW(nn.ModuleList(updates.values()).parameters(), _LEARNING_RATE, fused=True)
    rate = linear_decay(optimiser, len(steps))
    for task in tqdm(steps, unit="batch", smoothing=0, mininterval=15):
        torch.autograd.backward(_loss(network, task))
        optimiser.step()
        optimiser.zero_grad()
        rate.step()
    tensors = {f"{layer}.weight.down": update.down for layer, update in updates.items()}
    tensors |= {f"{layer}.weight.up": nn.Parameter(update.up * _SHARE_KEPT) for layer, update in updates.items()}
    save_file({key: tensor.detach().half() for key, tensor in tensors.items()}, adapter.file)


def _steps(data: Path, *, multilingual: bool) -> list[Task]:
    """Each is one FAQ with some of its queries, so that a query's rivals are entries on the same subject."""
    chance, steps = random.Random(0), []
    own = [task for task in written() if not is_held_out(task) and (multilingual or task.language == "en")]
    for task in (*own, *intent_tasks(data, reserved_queries(data), chance)):
        queries = [one for one in task.queries if one.ids and not one.previous]
        count = 1 if multilingual and task.language == "en" else round(len(queries) / _QUERIES_PER_STEP + 0.3) or 1
        steps += [task._replace(queries=queries[start::count]) for start in range(count)]
    return chance.sample(steps, len(steps))


def _loss(network: EncoderNetwork, task: Task) -> Tensor:
    """An entry's score is the mean of its cosines as a question and as a summary, as both count in a match."""
    entries = _vectors(network, [entry.title for entry in task.entries])
    if task.family == "written":
        entries = (entries + _vectors(network, [summary_of(one.title, one.answer) for one in task.entries])) / 2
    cosines = _vectors(network, [one.query for one in task.queries]) @ entries.T
    ids = [entry.id for entry in task.entries]
    return functional.cross_entropy(_SCALE * cosines, torch.tensor([ids.index(one.ids[0]) for one in task.queries]))


def _vectors(network: EncoderNetwork, texts: list[str]) -> Tensor:
    order = np.argsort(list(map(len, texts)))
    with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16(torch.device("cpu"))):
        parts = [
            network.run([texts[place] for place in order[start : start + _TEXTS_AT_ONCE]])
            for start in range(0, len(texts), _TEXTS_AT_ONCE)
        ]
    return torch.cat(parts)[np.argsort(order)]
