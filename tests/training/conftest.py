"""A real BERT of a few thousand weights, and data that it can learn in a second."""

import csv
from functools import partial
from itertools import product

import pytest
import torch
import transformers
from click.testing import CliRunner

from faqmatch.training.networks import configure_libraries
from faqmatch_api.cli import main
from faqmatch_api.cli.training import train

THINGS = ["card", "password", "parcel", "invoice", "address", "account", "ticket", "booking", "phone", "loan"]
OPENINGS = ["how do i", "can i", "i want to", "help me", "where can i", "please", "is there a way to", "may i"]
WORDS = sorted({word for text in [*THINGS, *OPENINGS, "change cancel my"] for word in text.split()})


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """On a busy machine, torch's threads spend far longer waiting for each other than these small models take."""
    configure_libraries()
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-bert")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer({word: number for number, word in enumerate(vocabulary)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def pair_files(tmp_path_factory):
    """A training and a test file, about different things. Changing a thing is not cancelling it."""
    folder = tmp_path_factory.mktemp("pairs")
    for name, things in ("train.tsv", THINGS[:8]), ("test.tsv", THINGS[8:]):
        lines = [
            f"{int(verb == 'change')}\t{opening} change my {thing}\t{other} {verb} my {thing}\n"
            for thing, (opening, other), verb in product(
                things, zip(OPENINGS, reversed(OPENINGS), strict=True), ["change", "cancel"]
            )
        ]
        (folder / name).write_text("".join(lines))
    return folder / "train.tsv", folder / "test.tsv"


@pytest.fixture
def write_kb(tmp_path):
    def write(phrasings):
        with (tmp_path / "kb.csv").open("w", newline="") as file:
            rows = [
                (t, f"{opening} change my {t}", f"Answer {n}.")
                for n, t in enumerate(THINGS)
                for opening in OPENINGS[:phrasings]
            ]
            csv.writer(file).writerows([("id", "question", "answer"), *rows])
        return tmp_path / "kb.csv"

    return write


@pytest.fixture(scope="session")
def run():
    """Runs a command and returns click's result. The product's errors are raised."""
    # Click keeps the help option of a command's first run, so each run needs the settings of the group.
    invoke = partial(CliRunner().invoke, catch_exceptions=False, **main.context_settings)
    return lambda command, *arguments: invoke(command, list(map(str, arguments)))


@pytest.fixture(scope="session")
def trained(run, tiny_bert, pair_files, tmp_path_factory):
    """The folder of a cross-encoder, and the result of the command that made it."""
    out = tmp_path_factory.mktemp("trained") / "reranker"
    quick = ["--base", tiny_bert, "--epochs", 25, "--learning-rate", 0.005]
    return out, run(train, "--pairs", pair_files[0], "--out", out, *quick)
