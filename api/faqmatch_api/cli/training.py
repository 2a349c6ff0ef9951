"""The commands that train, convert and study models. Each imports its libraries only when it runs."""

from importlib.util import find_spec
from pathlib import Path

import click

_TRAIN_EXTRA = ("torch", "transformers", "onnx", "sklearn")


def _require_train_extra() -> None:
    if missing := [name for name in _TRAIN_EXTRA if find_spec(name) is None]:
        raise click.ClickException(
            f"This command needs the train extra ({', '.join(missing)} not installed). "
            "In a checkout of faqmatch, run: pip install '.[train]'"
        )


@click.command("export-model")
@click.argument("name")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="A new folder. [default: the model cache]")
@click.option("--cross-encoder", is_flag=True, help="The model scores pairs of texts.")
def export_model(name: str, out: Path | None, cross_encoder: bool) -> None:
    """Convert a Hugging Face model or a checkpoint folder to int8 ONNX, checked against torch.

    Once it is in the model cache, a knowledge base can use the model by its name.

    \b
    faqmatch export-model sentence-transformers/all-mpnet-base-v2
    faqmatch export-model cross-encoder/ms-marco-MiniLM-L6-v2 --cross-encoder --out reranker
    """
    _require_train_extra()
    from faqmatch.training import export
    from faqmatch_index.model_folder import SPEC, ModelSpec, cached_folder

    if out is None and Path(name).is_dir():
        raise click.UsageError(f"{name} is a folder, so name the converted model's folder with --out.")
    folder = out or cached_folder(name)
    kind = "cross-encoder" if cross_encoder else "encoder"
    if out is None and (folder / SPEC).exists() and ModelSpec.read(folder).kind == kind:
        click.echo(f"{name} is in {folder} already. Remove that folder to convert it again.")
        return
    click.echo(f"Converting {name} ...", err=True)
    deviation = export.export_model(name, "cross-encoder" if cross_encoder else "encoder", folder)
    click.echo(f"Wrote {folder}. It differs from torch by {deviation:.3f}, on a scale from 0 to 1.")
