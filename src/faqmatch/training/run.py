"""The steps that every training run shares: fit, save the checkpoint, export."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from faqmatch.training.card import Run
from faqmatch.training.export import export_trained
from faqmatch.training.loop import Objective, Schedule, best_epoch, fit
from faqmatch.training.networks import CHECKPOINT, Input, Network

_SAMPLES = 64


def fit_and_export(
    network: Network, objective: Objective, schedule: Schedule, *, folder: Path, name: str, samples: Sequence[Input]
) -> Run:
    """Fill `folder` with the best epoch's checkpoint and its int8 export, checked on the first of `samples`."""
    device, started = network.transformer.device.type, time.monotonic()
    scores = fit(network, objective, schedule)
    seconds = round(time.monotonic() - started)
    network.save(folder / CHECKPOINT)
    deviation = export_trained(network, name, folder, samples[:_SAMPLES])
    return Run(
        kind=network.kind,
        base=network.name,
        **asdict(schedule),
        device=device,
        seconds=seconds,
        epoch_scores=scores,
        best_epoch=best_epoch(scores),
        deviation=deviation,
    )
