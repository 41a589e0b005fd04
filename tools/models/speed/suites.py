"""The cases of each latency suite. Exports the ones that the cache lacks."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import harness
from catalog import MODELS, Model
from layout import Export
from speed import layers
from speed.case import Case, Kind

DRAWN_LAYERS = 10
# In 4 bits, the first is larger than a last-level cache, and the second fits one.
DECODING_LAYERS = [
    layers.Layer("linear", ((1, 4096),), 32000),
    layers.Layer("linear", ((1, 2048),), 5632),
]


def kind_of(model: Model) -> Kind:
    return Kind.TRANSFORMER if model.transformer else Kind.CONVOLUTIONS


def whole_models(models: Sequence[Model], work: Path) -> list[Case]:
    return [Case(m.name, harness.cached_export(m, work), kind_of(m)) for m in models]


def batches(models: Sequence[Model], work: Path) -> list[Case]:
    """Each model is compiled with its batch size left open, which serves both of its cases."""
    cases = []
    for model in models:
        small = dataclasses.replace(
            model, name=f"{model.name}-dynamic", calibration_samples=8, evaluation_samples=8
        )
        export = harness.cached_export(small, work, "--dynamic-batch")
        cases += [
            Case(f"{model.name}, batch 8", export, kind_of(model), 8, batch_known=True),
            Case(f"{model.name}, dynamic at 3", export, kind_of(model), 3),
        ]
    return cases


def export_layer(layer: layers.Layer, work: Path) -> Export:
    export = Export(work / "layers" / layer.name)
    if not export.reference.exists():
        # Only now, because PyTorch takes seconds to import.
        from speed import export_layers

        export_layers.write(layer, export)
    return export


def dynamic(models: Sequence[Model], work: Path) -> list[Case]:
    """ONNX Runtime's dynamic convolutions are slower than its float ones, so they are left out."""
    chosen = [model for model in models if model.transformer]
    return [Case(m.name, harness.cached_export(m, work), Kind.DYNAMIC) for m in chosen]


def decoding(work: Path) -> list[Case]:
    """One token, with no earlier ones to attend to."""
    model = dataclasses.replace(MODELS["smollm2"], name="smollm2-token", evaluation_samples=16)
    return [
        Case(model.name, harness.cached_export(model, work, "--tokens=1"), Kind.DECODING),
        *(Case(layer.name, export_layer(layer, work), Kind.DECODING) for layer in DECODING_LAYERS),
    ]


def single_layers(seed: int, work: Path) -> list[Case]:
    cases = []
    for layer in [*layers.draw(DRAWN_LAYERS, seed), *layers.BATCHED_AND_PLAIN]:
        kind = Kind.MATMUL if layer.kind in ("linear", "matmul") else Kind.CONVOLUTIONS
        cases.append(Case(layer.name, export_layer(layer, work), kind))
    return cases
