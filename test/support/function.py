"""Writes the text of one float MLIR function, an op at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# None is a dynamic size, which only the batch may have.
Shape = tuple[int | None, ...]
Range = tuple[float, float]


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape

    @property
    def type(self) -> str:
        return "tensor<" + "".join(f"{size or '?'}x" for size in self.shape) + "f32>"


def typed(values: Sequence[Value]) -> str:
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


class Function:
    def __init__(self, resources: bool = False, stats: bool = True) -> None:
        self.resources, self.stats = resources, stats
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.blobs: list[str] = []
        self.batch = ""

    def attributes(self, range_: Range | None, *others: str) -> str:
        if range_ and self.stats:
            others += (f"minmax.stats = {{min = {range_[0]:.17e}, max = {range_[1]:.17e}}}",)
        return f"{{{', '.join(others)}}}" if others else ""

    def emit(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def op(self, shape: Shape, text: str) -> Value:
        """`text` ends where the result's type goes."""
        return Value(self.emit(f"{text} {Value('', shape).type}"), shape)

    def argument(self, shape: Shape, range_: Range | None) -> Value:
        value = Value(f"%arg{len(self.arguments)}", shape)
        self.arguments.append(f"{value.name}: {value.type} {self.attributes(range_)}")
        if None in shape and not self.batch:
            zero = self.emit("arith.constant 0 : index")
            self.batch = self.emit(f"tensor.dim {value.name}, {zero} : {value.type}")
        return value

    def scalar(self, value: float) -> str:
        return self.emit(f"arith.constant 0x{int(np.float32(value).view(np.uint32)):08X} : f32")

    def constant(self, values: np.ndarray) -> Value:
        data = values.astype("<f4").tobytes().hex()
        if not self.resources:
            return self.op(values.shape, f'arith.constant dense<"0x{data}"> :')
        key = f"blob{len(self.blobs)}"
        self.blobs.append(f'{key}: "0x04000000{data}"')
        return self.op(values.shape, f"arith.constant dense_resource<{key}> :")

    def empty(self, shape: Shape) -> Value:
        return self.op(shape, f"tensor.empty({self.batch if None in shape else ''}) :")

    def fill(self, shape: Shape, value: float) -> Value:
        scalar, empty = self.scalar(value), self.empty(shape)
        return self.op(shape, f"linalg.fill ins({scalar} : f32) outs({typed([empty])}) ->")

    def named(
        self, name: str, ins: Sequence[Value], out: Value, range_: Range | None, *others: str
    ) -> Value:
        operands = f"ins({typed(ins)}) outs({typed([out])})"
        return self.op(out.shape, f"linalg.{name} {self.attributes(range_, *others)} {operands} ->")

    def pointwise(
        self,
        shape: Shape,
        ins: Sequence[tuple[Value, Sequence[int]]],
        body: str,
        range_: Range | None,
    ) -> Value:
        """Each input comes with the axes that it spans. `body` maps %a, %b, ... to %r."""
        out, axes = self.empty(shape), range(len(shape))

        def dims(indices: Sequence[int]) -> str:
            return ", ".join(f"d{index}" for index in indices)

        spans = [span for _, span in ins] + [axes]
        maps = ", ".join(f"affine_map<({dims(axes)}) -> ({dims(span)})>" for span in spans)
        iterators = ", ".join(['"parallel"'] * len(shape))
        traits = self.attributes(
            range_, f"indexing_maps = [{maps}]", f"iterator_types = [{iterators}]"
        )
        scalars = ", ".join(f"%{letter}: f32" for letter in "abcdef"[: len(spans)])
        return self.op(
            shape,
            f"linalg.generic {traits} ins({typed([v for v, _ in ins])}) outs({typed([out])}) {{\n"
            f"  ^bb0({scalars}):\n    {body}\n    linalg.yield %r : f32\n  }} ->",
        )

    def pad(self, value: Value, low: Sequence[int], high: Sequence[int], fill: float) -> Value:
        if not any([*low, *high]):
            return value
        shape = tuple(n and n + a + b for n, a, b in zip(value.shape, low, high, strict=True))
        indices = ", ".join(f"%i{axis}: index" for axis in range(len(shape)))
        region = f"{{ ^bb0({indices}): tensor.yield {self.scalar(fill)} : f32 }}"
        margins = f"low{list(low)} high{list(high)}"
        return self.op(shape, f"tensor.pad {value.name} {margins} {region} : {value.type} to")

    def broadcast(self, value: Value, shape: Shape, axes: Sequence[int]) -> Value:
        """`value` spans `axes` of the result."""
        added = [axis for axis in range(len(shape)) if axis not in axes]
        operands = f"ins({typed([value])}) outs({typed([self.empty(shape)])})"
        return Value(self.emit(f"linalg.broadcast {operands} dimensions = {added}"), shape)

    def transpose(self, value: Value, order: Sequence[int]) -> Value:
        out = self.empty(tuple(value.shape[axis] for axis in order))
        operands = f"ins({typed([value])}) outs({typed([out])})"
        return Value(self.emit(f"linalg.transpose {operands} permutation = {[*order]}"), out.shape)

    def reshape(self, value: Value, shape: Shape, groups: list[list[int]]) -> Value:
        if len(shape) < len(value.shape):
            return self.op(
                shape, f"tensor.collapse_shape {value.name} {groups} : {value.type} into"
            )
        sizes = ", ".join(str(size or self.batch) for size in shape)
        head = f"tensor.expand_shape {value.name} {groups} output_shape [{sizes}]"
        return self.op(shape, f"{head} : {value.type} into")

    def text(self, results: Sequence[Value]) -> str:
        types = ", ".join(value.type for value in results)
        lines = [f"func.func @forward({', '.join(self.arguments)}) -> ({types}) {{", *self.lines]
        lines += [f"  return {typed(results)}", "}"]
        if self.blobs:
            lines += ["{-# dialect_resources: {builtin: {", ",\n".join(self.blobs), "}} #-}"]
        return "\n".join(lines) + "\n"
