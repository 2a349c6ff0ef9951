"""From a model's name to a folder on disk, downloading it the first time."""

import json
import shutil
from pathlib import Path

from faqmatch_index.model_folder import GRAPH, SPEC, TOKENIZER, Kind, ModelError, ModelSpec, cached_folder, staged

_READY_EXPORTS = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
# The int8 exports come first. Both keep to a range that cannot saturate on a CPU without VNNI.
_GRAPH_FILES = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")


def locate(name: str, kind: Kind) -> Path:
    """The folder of a model given by path or by Hugging Face name. Only the first use of a name needs a network."""
    folder = cached_folder(name)
    try:
        if Path(name).is_dir():
            return Path(name)
        if not (folder / SPEC).exists():
            _download(name, kind, folder)
    except OSError as error:
        raise ModelError(
            f"The model {name!r} cannot be stored in {folder.parent}: {error.strerror}.",
            "Check the name, or set FAQMATCH_MODEL_DIR to a folder that can be written.",
        ) from error
    return folder


def _download(name: str, kind: Kind, destination: Path) -> None:
    repository = _READY_EXPORTS.get(name, name)
    tokenizer = _fetch(repository, TOKENIZER)
    if tokenizer is None:
        raise ModelError(
            f"The model {name!r} is not a folder here and could not be downloaded from Hugging Face.",
            f"Check the name and the network. To work offline, copy the folder {destination.name} from the model "
            f"cache of a machine that has it into {destination.parent} (FAQMATCH_MODEL_DIR).",
        )
    graph = next(filter(None, (_fetch(repository, file) for file in _GRAPH_FILES)), None)
    if graph is None:
        raise ModelError(
            f"The model {name!r} has no ONNX file that can be downloaded.",
            f"Convert it once with `faqmatch export-model {name}`, which needs the train extra.",
        )
    pooling = None if name in _READY_EXPORTS else _fetch(repository, "1_Pooling/config.json")
    first_token = pooling is not None and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    with staged(destination) as folder:
        shutil.copyfile(graph, folder / GRAPH)
        shutil.copyfile(tokenizer, folder / TOKENIZER)
        ModelSpec(kind, name, pooling="cls" if first_token else "mean").write(folder)


def _fetch(repository: str, file: str) -> Path | None:
    # Imported here, as a server that has its model never needs the client or the memory that it takes.
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError

    try:
        return Path(hf_hub_download(repository, file))
    except (EntryNotFoundError, HfHubHTTPError, HFValidationError):
        return None
