"""The steps that every training run shares: fit, save the checkpoint, export."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from faqmatch.training.card import Run
from faqmatch.training.export import write_model
from faqmatch.training.loop import Lesson, Schedule, best_epoch, fit
from faqmatch.training.networks import CHECKPOINT, Input, Network

_PROBES = 64


def fit_and_export(
    network: Network, lesson: Lesson, schedule: Schedule, *, folder: Path, name: str, probes: Sequence[Input]
) -> Run:
    """Fill `folder` with the best epoch's checkpoint and its int8 export, checked on the first of `probes`."""
    device, started = network.transformer.device.type, time.monotonic()
    scores = fit(network, lesson, schedule)
    seconds = round(time.monotonic() - started)
    network.save(folder / CHECKPOINT)
    deviation = write_model(network, name, folder, probes[:_PROBES])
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
