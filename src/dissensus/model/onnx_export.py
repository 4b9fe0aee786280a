"""A model of texts as one ONNX graph: encoder, pooling, heads, the seeds' mean and temperature."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from dissensus.core.errors import InputError, quoted
from dissensus.model import spot_checks
from dissensus.model.drift import DRIFT_KEYS
from dissensus.model.mixed_batches import SOURCE_KEYS
from dissensus.model.model_folders import check_destination, earlier_model_note, save_models
from dissensus.model.onnx_backend import run
from dissensus.model.result import ExportResult
from dissensus.model.stored import StoredModel
from dissensus.model.tokenizer import whole_tokenizer
from dissensus.model.torch_backend import TorchBackend
from dissensus.reading.formats.table import replaced
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.encoders.embeddings import combine
from dissensus.training.encoders.text import TextReader, layer_means
from dissensus.training.network import Network

TOLERANCE = 1e-3  # of a probability
_MOST_BYTES = 2**31  # that one ONNX file can hold

_TRIALS = ["Fine.", " What a day 😀🇬🇧🇺🇸, café\xa0❤️\r\nand ALL 👍🏽 ", "It goes on, and on. " * 600]


class _Whole(nn.Module):
    def __init__(self, reader: TextReader, models: list[Network], temperature: float) -> None:
        super().__init__()
        self.reader, self.encoder, self.temperature = reader, reader.network, temperature
        self.models: Any = nn.ModuleList(models)
        self.blank, self.layers = reader.tokenised([""]), len(models[0].sizes.blocks) > 1
        self.encoder.transformers_model.config.output_hidden_states = self.layers

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens are (items, tokens) or, for several texts, (items, fields, tokens)."""
        fields = input_ids.shape[1] if input_ids.dim() == 3 else 1
        input_ids, attention_mask = input_ids.flatten(0, -2), attention_mask.flatten(0, -2)
        given = {"input_ids": input_ids, "attention_mask": attention_mask}
        if "token_type_ids" in self.blank:
            given["token_type_ids"] = torch.zeros_like(input_ids)
        outputs = self.reader.outputs(self.blank | given)
        blocks = [outputs["sentence_embedding"]]
        if self.layers:
            blocks.append(torch.cat(layer_means(outputs), 1))
        blocks = [
            combine(list(block.reshape(-1, fields, block.shape[1]).unbind(1)), torch.cat)
            for block in blocks
        ]
        features = torch.cat(blocks, 1)
        seeds = torch.stack([model.logits(features).log_softmax(1) for model in self.models])
        log_q = (seeds.logsumexp(0) / self.temperature).log_softmax(1)
        return log_q.exp(), log_q, blocks[0]


def as_onnx(stored: StoredModel) -> StoredModel:
    """Convert a model to ONNX, and check on trial texts that it gives torch's answers."""
    record = stored.record
    _check_exportable(stored)
    assert record.encoder
    exact = record.encoder.model_copy(update={"precision": "float32"})
    backend = TorchBackend(
        replace(stored, record=record.model_copy(update={"encoder": exact})), "cpu"
    )
    if not all(isinstance(model, Network) for model in backend.models):
        raise InputError(f"{stored.folder}: only the built-in kinds of model can be put in ONNX.")
    texts = [*_TRIALS, " ".join(["Of", *record.replace])]
    fields = len(record.fields)
    items = [
        [texts[(start + step) % len(texts)] for step in range(fields)]
        for start in range(len(texts))
    ]
    cleaned = [tuple(replaced(text, record.replace) for text in item) for item in items]
    expected = backend.read(cleaned, None, None).log_q
    reader = (backend.models[0].encoder if backend.finetuned else backend.encoder).reader
    if 4 * sum(parameter.numel() for parameter in reader.network.parameters()) > _MOST_BYTES:
        raise InputError(f"{stored.folder}: one ONNX file holds 2 GB. Train on a smaller encoder.")
    try:
        tokenizer = whole_tokenizer(reader, record.replace)
        graph = _graph(_Whole(reader, backend.models, record.temperature).eval(), fields)
        tokens = Tokenizer.from_str(tokenizer).encode_batch(
            [text for item in items for text in item]
        )
        log_q, _ = run(onnxruntime.InferenceSession(graph), tokens, len(items))
        gap = np.abs(np.exp(log_q) - np.exp(expected))
        if not gap.max() <= TOLERANCE:
            raise ValueError(f"its answers differ from torch's by {gap.max():.2g}")
    except Exception as error:  # the exporter's and the runtime's errors have no common base
        cause = quoted(str(error).strip().partition("\n")[0], 200)
        raise InputError(
            f"The encoder {record.encoder.model} could not be put in ONNX: {cause}. Use the model "
            "as it is, or train on a built-in encoder."
        ) from error
    record = record.model_copy(update={"onnx": True})
    # It is made to be handed on, so it keeps nothing about any single item.
    evidence = {
        key: values
        for key, values in stored.evidence.items()
        if key.rpartition(".")[2] in (*DRIFT_KEYS, *SOURCE_KEYS)
    }
    return replace(stored, record=record, evidence=evidence, weights=[graph, tokenizer.encode()])


def _check_exportable(stored: StoredModel) -> None:
    record = stored.record
    if record.onnx:
        raise InputError(f"{stored.folder} is in ONNX already. Copy the folder instead.")
    if stored.has_neighbours:
        raise InputError(
            f"{stored.folder}: this model was trained with neighbours, so its weights hold "
            "training items and their ratings. Train it again without, and export that."
        )
    if record.kind != "text" or record.numbers:
        reads = "numbers too" if record.numbers else INPUT_KINDS[record.kind].described
        raise InputError(
            f"{stored.folder}: ONNX is for models that read whole texts alone, and this one reads "
            f"{reads}. Use it with `dissensus predict` or `dissensus.load`."
        )


def _graph(whole: _Whole, fields: int) -> bytes:
    example = whole.reader.tokenised(
        ["One text.", "And a text that is longer than it.", "A third."] * fields
    )
    shape = (3, fields, -1) if fields > 1 else (3, -1)
    axes = {0: "texts", len(shape) - 1: "tokens"}
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):  # they list each step that they skip
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            whole,
            (example["input_ids"].reshape(shape), example["attention_mask"].reshape(shape)),
            output_names=["probabilities", "log_probabilities", "vectors"],
            dynamic_shapes=(axes, axes),
            verbose=False,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # they hold the paths of the user's source files
    return program.model_proto.SerializeToString()


def export_onnx(models: list[StoredModel], folder: Path) -> ExportResult:
    """Write the model in ONNX; for several questions, into a folder for each."""
    names = [model.record.dataset for model in models]
    check_destination(folder, names, onnx=True)
    save_models(folder, list(map(as_onnx, models)))
    folders = [folder / name for name in names] if len(models) > 1 else [folder]
    promises = [
        f"{own.review} {spot_checks.condition(spot_checks.share_checked(own))}"
        for own in (model.record for model in models)
        if own.review
    ]
    warnings = list(filter(None, (earlier_model_note(model.folder) for model in models)))
    return ExportResult(list(map(str, folders)), promises, warnings)
