"""python -m faqmatch.training.defaults DATA WORK

Each long step saves its work in WORK, so a run that was stopped goes on where it was. Empty WORK to start anew.
"""

from argparse import ArgumentParser
from pathlib import Path

from faqmatch.kb_settings import (
    ENGLISH_ENCODER,
    ENGLISH_VERIFIER,
    MULTILINGUAL_ENCODER,
    MULTILINGUAL_VERIFIER,
    SMALL_ENCODER,
)
from faqmatch.training.defaults.calibration import batch_of, fit_weights, write_weights
from faqmatch.training.defaults.dialogue_acts import fit_dialogue_acts
from faqmatch.training.defaults.encoder import train_encoder
from faqmatch.training.defaults.remembering import remembering_encoder
from faqmatch.training.defaults.samples import saved_samples
from faqmatch.training.defaults.verifier import train_verifier
from faqmatch.training.networks import configure_libraries
from faqmatch.weights import Weights, weights_for
from faqmatch_index.hub import parts_of

ENCODERS = (ENGLISH_ENCODER, SMALL_ENCODER, MULTILINGUAL_ENCODER)


def encoders(data: Path, _work: Path) -> None:
    train_encoder(parts_of(ENGLISH_ENCODER)[0], data, multilingual=False)
    train_encoder(MULTILINGUAL_ENCODER, data, multilingual=True)


def verifiers(data: Path, work: Path) -> None:
    configure_libraries()
    train_verifier(ENGLISH_VERIFIER, data, work, multilingual=False)
    train_verifier(MULTILINGUAL_VERIFIER, data, work, multilingual=True)


def dialogue_acts(_data: Path, _work: Path) -> None:
    fit_dialogue_acts(ENCODERS)


def decision(data: Path, work: Path) -> None:
    def fitted(encoder: str) -> Weights:
        start = weights_for(remembering_encoder(encoder))
        return fit_weights(batch_of(saved_samples(data, work, encoder), start), start)

    write_weights({encoder: fitted(encoder) for encoder in ENCODERS})


STEPS = {step.__name__: step for step in (encoders, verifiers, dialogue_acts, decision)}

if __name__ == "__main__":
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("steps", nargs="*", help=", ".join(STEPS))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.steps or STEPS:
        STEPS[name](arguments.data, arguments.work)
