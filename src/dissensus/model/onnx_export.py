"""A model of texts as one ONNX graph: from the encoders' tokens to calibrated probabilities."""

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
from dissensus.model.numbers import NumberEffects
from dissensus.model.onnx_backend import run
from dissensus.model.record import ModelRecord
from dissensus.model.result import ExportResult
from dissensus.model.stored import StoredModel
from dissensus.model.tokenizer import whole_tokenizer
from dissensus.model.torch_backend import TorchBackend
from dissensus.reading.formats.table import replaced
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.encoders.embeddings import combine
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.encoders.text import TextReader, layer_means
from dissensus.training.network import Network

TOLERANCE = 1e-3  # of a probability
_MOST_BYTES = 2**31  # that one ONNX file can hold

_TRIALS = ["Fine.", " What a day 😀🇬🇧🇺🇸, café\xa0❤️\r\nand ALL 👍🏽 ", "It goes on, and on. " * 600]


class _Part(nn.Module):
    """From one encoder's tokens to its features: its vectors, and perhaps its inner layers'."""

    def __init__(self, reader: TextReader, *, layers: bool) -> None:
        super().__init__()
        self.reader, self.encoder, self.layers = reader, reader.network, layers
        self.blank = reader.tokenised([""])
        self.encoder.transformers_model.config.output_hidden_states = layers

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> list[Tensor]:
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
        return [
            combine(list(block.reshape(-1, fields, block.shape[1]).unbind(1)), torch.cat)
            for block in blocks
        ]


class _Whole(nn.Module):
    def __init__(
        self, readers: list[TextReader], backend: TorchBackend, record: ModelRecord
    ) -> None:
        super().__init__()
        self.parts: Any = nn.ModuleList(
            _Part(own, layers=len(backend.blocks) > 1) for own in readers
        )
        self.models: Any = nn.ModuleList(backend.models)
        self.columns, self.record = backend.columns, record

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Takes each part's ids and mask, and then any numbers.

        Gives the probabilities, the log-probabilities from the texts alone, and the vectors.
        """
        of_parts = [part(*inputs[2 * k : 2 * k + 2]) for k, part in enumerate(self.parts)]
        blocks = [torch.cat(own, 1) for own in zip(*of_parts, strict=True)]
        members = [
            model.logits(torch.cat([b[:, own] for b, own in zip(blocks, columns, strict=True)], 1))
            for model, columns in zip(self.models, self.columns, strict=True)
        ]
        mean = torch.stack(members).log_softmax(2).logsumexp(0).log_softmax(1)
        temperature, bias, mixing = self.record.calibrator
        log_q = mean / temperature + torch.tensor(bias or 0.0)
        log_q = (log_q + mean @ torch.tensor(mixing) if mixing else log_q).log_softmax(1)
        effects = self.record.numbers
        logits = effects.text_weight * log_q + _shift(effects, inputs[-1]) if effects else log_q
        return logits.softmax(1), log_q, blocks[0]


def _shift(effects: NumberEffects, numbers: Tensor) -> Tensor:
    """What the numbers add to the logits, as a sum of ramps from each knot to the next."""
    by_column = torch.tensor(effects.weights, dtype=torch.float64).split(
        list(map(len, effects.knots))
    )
    terms = []
    for column, (knots, weights) in enumerate(zip(effects.knots, by_column, strict=True)):
        edges = torch.tensor(knots, dtype=torch.float64)
        ramps = ((numbers[:, column, None] - edges[:-1]) / (edges[1:] - edges[:-1])).clamp(0, 1)
        terms.append(weights[0] + ramps @ (weights[1:] - weights[:-1]))
    return torch.stack(terms).sum(0).float()


def as_onnx(stored: StoredModel) -> StoredModel:
    """Convert a model to ONNX, and check on trial texts that it gives torch's answers."""
    record = stored.record
    _check_exportable(stored)
    assert record.encoder
    parts = [part.model_copy(update={"precision": "float32"}) for part in record.encoder.singles]
    exact = Pretrained.joining(parts, averaged=record.is_averaged)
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
    expected, numbers = backend.read(cleaned, None, None).log_q, None
    if effects := record.numbers:
        numbers = np.column_stack(
            [np.linspace(own[0] - 1, own[-1], len(items)) for own in effects.knots]
        )
        expected = effects.applied(expected, numbers)
    encoders = [backend.models[0].encoder] if backend.finetuned else backend.encoders
    whole = _Whole([encoder.reader for encoder in encoders], backend, record).eval()
    if 4 * sum(parameter.numel() for parameter in whole.parameters()) > _MOST_BYTES:
        raise InputError(f"{stored.folder}: one ONNX file holds 2 GB. Train on a smaller encoder.")
    try:
        tokenizers = [whole_tokenizer(encoder.reader, record.replace) for encoder in encoders]
        graph = _graph(whole, fields)
        flat = [text for item in items for text in item]
        tokens = [Tokenizer.from_str(own).encode_batch(flat) for own in tokenizers]
        found = run(onnxruntime.InferenceSession(graph), tokens, len(items), numbers)[0]
        gap = np.abs(found - np.exp(expected))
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
    return replace(
        stored, record=record, evidence=evidence, weights=[graph, *map(str.encode, tokenizers)]
    )


def _check_exportable(stored: StoredModel) -> None:
    record = stored.record
    if record.onnx:
        raise InputError(f"{stored.folder} is in ONNX already. Copy the folder instead.")
    if stored.has_neighbours:
        raise InputError(
            f"{stored.folder}: this model was trained with neighbours, so its weights hold "
            "training items and their ratings. Train it again without, and export that."
        )
    if record.kind != "text":
        raise InputError(
            f"{stored.folder}: ONNX is for models that read whole texts, and this one reads "
            f"{INPUT_KINDS[record.kind].described}. Use it with `dissensus predict` or "
            "`dissensus.load`."
        )


def _graph(whole: _Whole, fields: int) -> bytes:
    texts = ["One text.", "And a text that is longer than it.", "A third."] * fields
    shape = (3, fields, -1) if fields > 1 else (3, -1)
    inputs, axes = {}, []
    for part, end in zip(whole.parts, ["", *map(str, range(2, len(whole.parts) + 1))], strict=True):
        example = part.reader.tokenised(texts)
        for name in ("input_ids", "attention_mask"):
            inputs[name + end] = example[name].reshape(shape)
            axes.append({0: "texts", len(shape) - 1: f"tokens{end}"})
    if columns := len(whole.record.number_columns):
        inputs["numbers"] = torch.zeros(3, columns, dtype=torch.float64)
        axes.append({0: "texts"})
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):  # they list each step that they skip
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            whole,
            (list(inputs.values()),),
            input_names=list(inputs),
            output_names=[
                "probabilities",
                f"{'text_' * bool(columns)}log_probabilities",
                "vectors",
            ],
            dynamic_shapes=(axes,),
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
