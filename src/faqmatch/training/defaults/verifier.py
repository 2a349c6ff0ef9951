"""Trains a verifier's adapter. A run that is stopped goes on from its last checkpoint."""

import pickle
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from faqmatch.training.defaults.network import AdaptedDeberta
from faqmatch.training.defaults.pairs import Group, training_groups
from faqmatch.training.loop import batches_of, linear_decay
from faqmatch_index.conversion.sources import open_source
from faqmatch_index.known_models import ADAPTERS, Adapter
from faqmatch_index.model_folder import TOKENIZER

_EPOCHS = 2
_GROUPS_PER_BATCH = 11
_LEARNING_RATE = 3.5e-4
_STEPS_PER_CHECKPOINT = 100
# Labels are sometimes wrong, and a verifier that is never quite sure also calibrates better.
_SMOOTHING = 0.02


def train_verifier(name: str, data: Path, work: Path, *, multilingual: bool) -> None:
    """Each epoch draws its own pairs, and has its own schedule of the learning rate."""
    adapter = ADAPTERS[name]
    torch.manual_seed(0)
    network = AdaptedDeberta(adapter.base)
    for epoch in range(_EPOCHS):
        pairs, checkpoint, trained = (
            work / f"{adapter.file.stem}-{epoch}.{suffix}" for suffix in ("pairs", "checkpoint", "safetensors")
        )
        if not trained.exists():
            if not pairs.exists():
                pairs.write_bytes(pickle.dumps(training_groups(data, epoch, multilingual=multilingual)))
            _train(network, pickle.loads(pairs.read_bytes()), tokenizer_for(adapter), checkpoint)
            save_file(network.adapter(), trained)
        network.load_adapter(trained)
    shutil.copyfile(trained, adapter.file)


def tokenizer_for(adapter: Adapter) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(open_source(adapter.base).require(TOKENIZER)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(adapter.max_tokens)
    return tokenizer


def _train(network: AdaptedDeberta, groups: Sequence[Group], tokenizer: Tokenizer, checkpoint: Path) -> None:
    ids = [[tokenizer.encode(group.query, text).ids for text in group.texts] for group in groups]
    batches = batches_of([max(map(len, own)) for own in ids], _GROUPS_PER_BATCH, np.random.default_rng(0))
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    rate = linear_decay(optimiser, len(batches))
    parts: list[Any] = [network, optimiser, rate]
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)
    losses = []
    for batch in (progress := tqdm(batches[rate.last_epoch :], unit="batch", smoothing=0, mininterval=15)):
        logits = network([pair for one in batch for pair in ids[one]])
        loss = _loss(logits[-1], [groups[one] for one in batch])
        # The early exits learn to foretell the last one, so that all verdicts are on one scale.
        foretold = logits[-1].detach().sigmoid().expand_as(logits[:-1])
        torch.autograd.backward(loss + functional.binary_cross_entropy_with_logits(logits[:-1], foretold))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        rate.step()
        losses.append([loss.item(), *(logits[:-1].sigmoid() - foretold).abs().mean(1).tolist()])
        if rate.last_epoch % _STEPS_PER_CHECKPOINT == 0:
            recent = np.mean(losses[-_STEPS_PER_CHECKPOINT:], axis=0).round(3)
            progress.set_postfix_str(f"loss {recent[0]}, errors of the exits {recent[1:]}", refresh=False)
            torch.save([part.state_dict() for part in parts], checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)


def _loss(logits: Tensor, groups: Sequence[Group]) -> Tensor:
    """Each pair is judged alone, and a right entry must also beat its rival."""
    labels = torch.tensor([float(one.is_right and not place) for one in groups for place in range(len(one.texts))])
    targets = labels * (1 - 2 * _SMOOTHING) + _SMOOTHING
    alone = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
    starts = np.cumsum([0, *(len(group.texts) for group in groups)]).tolist()
    contested = torch.tensor(
        [start for start, one in zip(starts, groups, strict=False) if one.is_right and len(one.texts) > 1],
        dtype=torch.long,
    )
    return (alone + functional.softplus(logits[contested + 1] - logits[contested]).sum() / 2) / len(logits)
