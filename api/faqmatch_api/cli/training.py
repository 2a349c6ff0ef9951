"""The commands that train, convert and study models. Each imports its libraries only when it runs."""

import json
import math
import signal
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from faqmatch_api.cli import options
from faqmatch_api.cli.options import FILE, NEW_FILE, in_a_folder

if TYPE_CHECKING:
    from faqmatch.formats import Pair
    from faqmatch.kb_settings import KbSettings
    from faqmatch_index.model_folder import Kind

_TRAIN_EXTRA = ("torch", "transformers", "sklearn")
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _checked_corpus(_context: click.Context, _option: click.Parameter, file: TextIO | None) -> Iterable[str] | None:
    """Without this, an empty or compressed file would count as a corpus in which no word occurs."""
    if file is None:
        return None
    head = list(islice(filter(str.strip, file), 10))
    if not head or any("\0" in line for line in head):
        raise click.BadParameter("It is empty, or not UTF-8 text. Unpack or convert it first.")
    return chain(head, file)


_language = click.option("--language", default="en", show_default=True, metavar="CODE", help="The texts' ISO 639 code.")
_corpus = click.option(
    "--corpus",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    callback=_checked_corpus,
    metavar="FILE",
    help="UTF-8 text of any size to count sentence frequencies in. [default: the pairs' own texts]",
)


@click.command()
@click.option("--pairs", type=FILE, help="Pairs of texts, labelled 1 (alike) or 0.")
@click.option("--kb", type=FILE, help="A FAQ file with several phrasings an entry.")
@click.option("--queries", type=FILE, help="With --kb: labelled queries to learn from too, with the columns query,id.")
@click.option("--out", type=_FOLDER, required=True, help="A new folder for the model.")
@click.option("--encoder", is_flag=True, help="Tune the encoder instead of a cross-encoder.")
@click.option("--base", metavar="NAME", help="The BERT-family checkpoint to start from. [default: a small one]")
@click.option("--epochs", type=click.IntRange(1, 100), help="Passes over the data. [default: by its size]")
@click.option("--learning-rate", type=click.FloatRange(0, 0.1, min_open=True), help="[default: by the model's size]")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="Seeds every random choice.")
@click.option("--kb-encoder", metavar="NAME", help="The encoder in use now. [default: that of the language]")
@click.option("--language", metavar="CODE", help="The texts' ISO 639 code. [default: detected]")
@options.columns
def train(
    pairs: Path | None,
    kb: Path | None,
    queries: Path | None,
    encoder: bool,
    kb_encoder: str | None,
    language: str | None,
    columns: dict[str, str],
    **chosen: Any,
) -> None:
    """Fine-tune a model on your own questions, and say whether it helped.

    \b
    faqmatch train --pairs pairs.tsv --out reranker
    faqmatch train --pairs pairs.tsv --base bert-base-uncased --epochs 5 --out bert
    faqmatch train --kb faq.csv --queries feedback.csv --encoder --out tuned
    """
    if (pairs is None) == (kb is None):
        raise click.UsageError("Give either --pairs or --kb.")
    if (queries or columns) and not kb:
        raise click.UsageError("--queries and --column go with --kb.")
    if math.isnan(chosen["learning_rate"] or 0):
        raise click.UsageError("--learning-rate must be a number.")
    _require_train_extra()
    _clean_up_when_terminated()
    from faqmatch.language.detection import main_language
    from faqmatch.service.files import read_faq, read_labelled_queries, settings_for_file
    from faqmatch.training.from_kb import train_on_kb
    from faqmatch.training.from_pairs import train_on_pairs
    from faqmatch.training.options import TrainingOptions

    kind: Kind = "encoder" if encoder else "cross-encoder"
    if kb:
        reading = read_faq(kb, columns, language=language)
        labelled = read_labelled_queries(queries) if queries else []
        # Training needs a query that stands alone, and a label that says what is right.
        labelled = [one for one in labelled if not one.context and (one.ids or one.fits_no_entry)]
        options.warn(reading.problems)
        language = language or settings_for_file(reading, {}).language
        settings = _settings(language=language, encoder=kb_encoder).with_synonyms(reading.synonyms)
        card = train_on_kb(reading.entries, labelled, TrainingOptions(kind=kind, settings=settings, **chosen))
    else:
        texts = _read_pairs(pairs)
        language = language or main_language(f"{one.first} {one.second}" for one in texts) or "en"
        settings = _settings(language=language, encoder=kb_encoder)
        card = train_on_pairs(texts, TrainingOptions(kind=kind, settings=settings, **chosen))
    click.echo(f"Wrote {chosen['out']}. {card}")


@click.command("export-model")
@click.argument("name")
@click.option("--out", type=_FOLDER, help="A new folder. [default: the model cache]")
@click.option("--cross-encoder", is_flag=True, help="The model scores pairs of texts.")
def export_model(name: str, out: Path | None, cross_encoder: bool) -> None:
    """Convert a Hugging Face model or a checkpoint folder to int8 ONNX.

    Most models need no such step, as naming one converts it. Use this to get a folder to push or to copy, or for an
    architecture that only torch can read, which needs the train extra.

    \b
    faqmatch export-model sentence-transformers/all-mpnet-base-v2
    faqmatch export-model cross-encoder/ms-marco-MiniLM-L6-v2 --cross-encoder --out reranker
    """
    _clean_up_when_terminated()
    from faqmatch_index.conversion.convert import convert, inline_weights
    from faqmatch_index.conversion.sources import UnsupportedModelError
    from faqmatch_index.downloads import shown_download
    from faqmatch_index.hub import parts_of
    from faqmatch_index.model_folder import SPEC, ModelSpec, cached_folder, new_model_folder

    if len(parts := parts_of(name)) > 1:
        raise click.UsageError(f"{name} joins several encoders. Convert each by itself: {', '.join(parts)}.")
    if out is None and Path(name).is_dir():
        raise click.UsageError(f"{name} is a folder, so name the converted model's folder with --out.")
    folder = out or cached_folder(name)
    kind: Kind = "cross-encoder" if cross_encoder else "encoder"
    if out is None and (folder / SPEC).exists() and ModelSpec.read(folder).kind == kind:
        click.echo(f"{name} is in {folder} already. Remove that folder to convert it again.")
        return
    click.echo(f"Converting {name} ...", err=True)
    try:
        with new_model_folder(folder) as new, shown_download(name) as progress:
            convert(name, kind, new, progress)
            inline_weights(new)
        click.echo(f"Wrote {folder}.")
    except UnsupportedModelError as error:
        click.echo(f"{error.cause} Trying with torch ...", err=True)
        _require_train_extra()
        from faqmatch.training.export import export_by_tracing

        deviation = export_by_tracing(name, kind, folder)
        click.echo(f"Wrote {folder}. It differs from torch by {deviation:.3f}, on a scale from 0 to 1.")


@click.command()
@click.argument("pairs", type=FILE)
@click.option("--cross-encoder", metavar="DIR", help="Also score with this model, alone and blended with the encoder.")
@click.option("--encoder", "encoders", metavar="NAME", multiple=True, help="Also score with this encoder. Repeatable.")
@click.option("--distiluse", is_flag=True, help="Add the stand-in for USE-Transformer, a download of 540 MB.")
@click.option("--train", "training", type=FILE, help="Other pairs, to train stand-ins for USE-DAN and InferSent on.")
@click.option("--parameters", type=FILE, help="Soft-cardinality parameters from `faqmatch tune`.")
@_corpus
@_language
@click.option("--wrong", type=click.IntRange(0), default=3, show_default=True, help="Mistakes to list for each scorer.")
@click.option("--roc", type=NEW_FILE, callback=in_a_folder, help="Draw the ROC curves as SVG.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures as fractions.")
def compare(
    pairs: Path,
    cross_encoder: str | None,
    encoders: tuple[str, ...],
    distiluse: bool,
    training: Path | None,
    parameters: Path | None,
    corpus: Iterable[str] | None,
    language: str,
    wrong: int,
    roc: Path | None,
    as_json: bool,
) -> None:
    """Find out which similarity measure is best on your labelled pairs.

    Labels of two values get the figures of Prashanth (2019) at the Youden cut. Graded ones get Pearson and Spearman.

    \b
    faqmatch compare test.tsv --cross-encoder reranker --roc roc.svg
    faqmatch compare test.tsv --train train.tsv --distiluse --json
    """
    _require_train_extra()
    from faqmatch.training import compare as study
    from faqmatch.training.labels import is_graded, labels_of

    scored = _read_pairs(pairs)
    if roc and is_graded(labels_of(scored)):
        raise click.UsageError("--roc needs labels of two values, and these are graded.")
    settings = _settings(parameters, language=language, cross_encoder=cross_encoder)
    comparison = study.compare(
        scored, study.ComparisonOptions(settings, encoders, distiluse, _read_pairs(training), corpus)
    )
    for warning in comparison.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(comparison.as_json(wrong) if as_json else comparison.as_text(wrong))
    if roc:
        options.write(roc, comparison.roc_svg().encode())


@click.command()
@click.argument("pairs", type=FILE)
@_corpus
@_language
@click.option("--out", type=NEW_FILE, callback=in_a_folder, help="Write the JSON here, not to stdout.")
def tune(pairs: Path, corpus: Iterable[str] | None, language: str, out: Path | None) -> None:
    """Fit the soft-cardinality parameters to your labelled pairs, by hill climbing.

    The JSON that it prints can be sent to PATCH /kbs/{kb} as it is.

    \b
    faqmatch tune pairs.tsv --out tuned.json
    faqmatch tune pairs.tsv --corpus manuals.txt
    """
    from faqmatch.training import tuning

    def report(gain: tuning.Gain) -> None:
        click.echo(gain, err=True)

    tuned = tuning.tune(_read_pairs(pairs), _settings(language=language).language, corpus, report)
    settings = json.dumps({"soft_cardinality": tuned.model_dump()}, indent=2)
    if out:
        options.write(out, f"{settings}\n".encode())
    else:
        click.echo(settings)


def _require_train_extra() -> None:
    if missing := [name for name in _TRAIN_EXTRA if find_spec(name) is None]:
        raise click.ClickException(
            f"This command needs the train extra ({', '.join(missing)} not installed). "
            "In a checkout of faqmatch, run: pip install '.[train]'"
        )


def _clean_up_when_terminated() -> None:
    """Treat SIGTERM like Ctrl-C, so that the scratch folder is removed."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))


def _read_pairs(file: Path | None) -> "list[Pair]":
    from faqmatch.formats import read_pairs
    from faqmatch.limits import Limits
    from faqmatch.service.files import read_bytes

    return read_pairs(read_bytes(file), file.name, limits=Limits.from_environment()) if file else []


def _settings(file: Path | None = None, **flags: str | None) -> "KbSettings":
    from pydantic import ValidationError

    from faqmatch.errors import invalid
    from faqmatch.kb_settings import KbSettings

    try:
        stored = KbSettings.model_validate_json(file.read_bytes() if file else "{}")
        return KbSettings.model_validate(flags | {"soft_cardinality": stored.soft_cardinality})
    except ValidationError as error:
        raise invalid(f"{file}, or an option," if file else "An option", error) from error
