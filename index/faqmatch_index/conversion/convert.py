"""Turns a checkpoint into a model folder: from its safetensors where the architecture is known, or else its ONNX."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from safetensors import SafetensorError

from faqmatch_index.conversion.bert import Bert, DistilBert, MpNet, Roberta
from faqmatch_index.conversion.checkpoint import Weights
from faqmatch_index.conversion.deberta import Deberta
from faqmatch_index.conversion.graph import Graph
from faqmatch_index.conversion.modern_bert import ModernBert
from faqmatch_index.conversion.modules import SentenceModules
from faqmatch_index.conversion.sources import Source, UnsupportedModelError, open_source
from faqmatch_index.conversion.tokenizer_files import write_tokenizer
from faqmatch_index.conversion.transformer import Transformer
from faqmatch_index.downloads import DownloadProgress
from faqmatch_index.known_models import ADAPTERS, Adapter
from faqmatch_index.model_folder import (
    ENTAILMENT,
    GRAPH,
    MAX_TOKENS,
    TOKENIZER,
    WEIGHTS,
    Kind,
    ModelError,
    ModelSpec,
    file_digest,
)
from faqmatch_index.models import CrossEncoder, Encoder

ARCHITECTURES: dict[str, type[Transformer]] = {
    "bert": Bert,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
    "camembert": Roberta,
    "distilbert": DistilBert,
    "mpnet": MpNet,
    "deberta-v2": Deberta,
    "modernbert": ModernBert,
}

# The int8 exports come first. Both keep to a range that cannot overflow on a processor without VNNI.
_PUBLISHED_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")


def convert(name: str, kind: Kind, folder: Path, progress: DownloadProgress | None = None) -> None:
    """Fill an empty folder with the model of this Hugging Face name or path."""
    adapter = ADAPTERS.get(name)
    convert_source(open_source(adapter.base if adapter else name, progress), kind, folder, adapter)
    if adapter:
        replace(ModelSpec.read(folder), name=name).write(folder)


def convert_source(source: Source, kind: Kind, folder: Path, adapter: Adapter | None = None) -> None:
    """Write the model's files, and check that it runs."""
    try:
        _write_model(source, kind, folder, adapter)
    except NotImplementedError as error:
        raise UnsupportedModelError(source.name, f"it has {error}, which is not supported") from error
    except (KeyError, TypeError, ValueError, SafetensorError, DecodeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else f"a file is damaged ({error})"
        raise ModelError(f"The model {source.name!r} cannot be read: {problem}.", "Check its files.") from error
    (Encoder if kind == "encoder" else CrossEncoder)(folder)


def inline_weights(folder: Path) -> None:
    """Move the weights into model.onnx, so that the model is complete with the three files that can be pushed."""
    if (folder / WEIGHTS).exists():
        (folder / GRAPH).write_bytes(onnx.load(folder / GRAPH).SerializeToString())
        replace(ModelSpec.read(folder), weights_digest="").write(folder)
        (folder / WEIGHTS).unlink()


def _write_model(source: Source, kind: Kind, folder: Path, adapter: Adapter | None) -> None:
    config, modules = source.json("config.json"), SentenceModules.read(source)
    spec = _spec(source.name, kind, config, modules)
    if adapter:
        spec = replace(spec, max_tokens=adapter.max_tokens, labels=())
    write_tokenizer(source.require(TOKENIZER), folder, modules.lowercase)
    has_safetensors = config.get("model_type") in ARCHITECTURES and (
        source.find("model.safetensors") or source.find("model.safetensors.index.json")
    )
    with (folder / WEIGHTS).open("wb") as weights_file:
        if has_safetensors:
            model, digest = _build(source, config, modules, spec, weights_file, adapter.file if adapter else None)
        else:
            model, digest = _adopt(source, config, modules, spec, weights_file)
    (folder / GRAPH).write_bytes(model.SerializeToString())
    replace(spec, source_digest=digest, weights_digest=file_digest(folder / WEIGHTS)).write(folder)


def _spec(name: str, kind: Kind, config: dict[str, Any], modules: SentenceModules) -> ModelSpec:
    is_classifier = any("SequenceClassification" in model for model in config.get("architectures") or ())
    if config and is_classifier != (kind == "cross-encoder"):
        raise _wrong_kind(name, is_classifier)
    # RoBERTa and MPNet keep two of their positions for padding.
    max_tokens = min(modules.max_tokens, config.get("max_position_embeddings", MAX_TOKENS + 2) - 2)
    spec = ModelSpec(kind, name, pooling="none", max_tokens=max_tokens)
    if kind == "encoder":
        return replace(spec, query_prompt=modules.query_prompt, document_prompt=modules.document_prompt)
    if modules.query_prompt:
        raise NotImplementedError("a prompt for pairs")
    labels = [label.lower() for _, label in sorted(config.get("id2label", {}).items(), key=lambda item: int(item[0]))]
    if len(labels) > 2 and ENTAILMENT not in labels:
        raise ModelError(
            f"The model {name!r} has {len(labels)} classes, and none says that two texts mean the same.",
            "Choose one with one or two outputs, or with an entailment class.",
        )
    return replace(spec, labels=labels)


def _wrong_kind(name: str, is_classifier: bool) -> ModelError:
    if is_classifier:
        return ModelError(
            f"The model {name!r} is a classifier, not an encoder.",
            "Name it as the cross-encoder. With `faqmatch export-model`, add --cross-encoder.",
        )
    return ModelError(
        f"The model {name!r} has no trained classifier, so it is not a cross-encoder.",
        f"Use it as an encoder, or train it with `faqmatch train --base {name}`.",
    )


def _build(
    source: Source,
    config: dict[str, Any],
    modules: SentenceModules,
    spec: ModelSpec,
    weights_file: IO[bytes],
    adapter: Path | None,
) -> tuple[onnx.ModelProto, str]:
    """Build the graph from safetensors. Returns it with the digest of the checkpoint."""
    graph, weights = Graph(weights_file), Weights(source, adapter=adapter)
    transformer = ARCHITECTURES[config["model_type"]](graph, weights, config, spec.max_tokens)
    if spec.kind == "encoder":
        output = modules.add_to(graph, transformer.states(first_token_only=modules.poolings == ["cls"]), source)
    else:
        output = transformer.classify()
    weights.digest.update(repr((modules.poolings, modules.has_dense, spec.query_prompt, spec.document_prompt)).encode())
    return graph.finish(output), weights.digest.hexdigest()


def _adopt(
    source: Source, config: dict[str, Any], modules: SentenceModules, spec: ModelSpec, weights_file: IO[bytes]
) -> tuple[onnx.ModelProto, str]:
    """Take the ONNX graph that the checkpoint comes with, and add the pooling and the modules that follow it."""
    name = next((name for name in _PUBLISHED_GRAPHS if source.find(name)), None)
    if name is None:
        kind = config.get("model_type")
        reason = "it has no safetensors" if kind in ARCHITECTURES else f"the architecture {kind!r} is not supported"
        raise UnsupportedModelError(source.name, f"{reason}, and it has no ONNX file")
    model = onnx.load(source.require(name), load_external_data=False)
    _gather_external_data(model, source, Path(name).parent, weights_file)
    output = model.graph.output[0]
    if spec.kind == "cross-encoder" or len(output.type.tensor_type.shape.dim) == 2:
        return model, ""
    graph = Graph(weights_file, model)
    is_plain = modules.poolings == ["mean"] and not modules.has_dense
    digest = file_digest(source.require(name)) if is_plain else ""
    return graph.finish(modules.add_to(graph, output.name, source)), digest


def _gather_external_data(model: onnx.ModelProto, source: Source, folder: Path, weights_file: IO[bytes]) -> None:
    """Copy the files in which a large graph keeps its weights into the one weights file, and point the graph at it."""
    constants = [attribute.t for node in model.graph.node for attribute in node.attribute]
    starts: dict[str, int] = {}
    for tensor in filter(uses_external_data, [*model.graph.initializer, *constants]):
        place = ExternalDataInfo(tensor)
        if Path(place.location).name != place.location:
            raise NotImplementedError(f"weights outside its own folder, in {place.location!r}")
        file = source.require((folder / place.location).as_posix())
        if place.location not in starts:
            starts[place.location] = weights_file.tell()
            with file.open("rb") as stream:
                shutil.copyfileobj(stream, weights_file)
        offset = place.offset or 0
        moved = {"location": WEIGHTS, "offset": starts[place.location] + offset}
        del tensor.external_data[:]
        for key, value in (moved | {"length": place.length or file.stat().st_size - offset}).items():
            tensor.external_data.add(key=key, value=str(value))
