"""Modules of the integer stage, whose results NumPy knows exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from support import reference, tools
from support.reference import Window


@dataclass(frozen=True)
class Codes:
    name: str
    values: np.ndarray
    # The axes whose size the module does not state.
    free: frozenset[int] = frozenset()

    @property
    def type(self) -> str:
        sizes = ["?" if a in self.free else str(n) for a, n in enumerate(self.values.shape)]
        return f"tensor<{'x'.join(sizes)}xi{self.values.itemsize * 8}>"


def _array(values: Sequence[int]) -> str:
    return f"array<i64: {', '.join(map(str, values))}>"


class Module:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.lines: list[str] = []
        self.arguments: list[Codes] = []
        self.results: dict[str, Codes] = {}

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high, endpoint=True))

    def codes(self, *shape: int) -> np.ndarray:
        return self.random.integers(-128, 127, shape, np.int8, endpoint=True)

    def input(self, values: np.ndarray, free: Sequence[int] = ()) -> Codes:
        self.arguments.append(Codes(f"%in{len(self.arguments)}", values, frozenset(free)))
        return self.arguments[-1]

    def output(self, label: str, x: Codes) -> None:
        self.results[f"result {len(self.results)} ({label})"] = x

    def constant(self, values: np.ndarray) -> Codes:
        x = Codes(f"%v{len(self.lines)}", values)
        data = values.tobytes().hex()
        self.lines.append(f'{x.name} = arith.constant dense<"0x{data}"> : {x.type}')
        return x

    def op(
        self, kind: str, ins: Sequence[Codes], attributes: str, values: np.ndarray, free: frozenset
    ) -> Codes:
        y = Codes(f"%v{len(self.lines)}", values, free)
        names, types = ", ".join(x.name for x in ins), ", ".join(x.type for x in ins)
        self.lines.append(f"{y.name} = {kind} {names} {{{attributes}}} : ({types}) -> {y.type}")
        return y

    def copy(self, x: Codes) -> Codes:
        """Codes that a kernel wrote may lie in memory in another form than an argument's."""
        bounds = "min = -128.0 : f32, max = 127.0 : f32"
        return self.op("minmax.clamp", [x], bounds, x.values, x.free)

    def conv(self, x: Codes, w: np.ndarray, bias: np.ndarray, window: Window, zero: int) -> Codes:
        """Channels come last in `x` and `w`."""
        centred, filters = (v.transpose(0, 3, 1, 2) for v in (x.values - float(zero), w * 1.0))
        sums = reference.conv(centred, filters, window).transpose(0, 2, 3, 1) + bias
        steps = {k: getattr(window, k) for k in ("strides", "dilations", "low", "high")}
        attributes = [f"{key} = {_array(value)}" for key, value in steps.items()]
        attributes.append(f"input_zero_point = {zero} : si32")
        ins = [x, self.constant(w), self.constant(bias.astype(np.int32))]
        return self.op("minmax.conv", ins, ", ".join(attributes), _as_sums(sums), x.free)

    def linear(self, x: Codes, w: np.ndarray, bias: np.ndarray, zero: int) -> Codes:
        sums = _as_sums((x.values - float(zero)) @ w.T + bias)
        ins = [x, self.constant(w), self.constant(bias.astype(np.int32))]
        return self.op("minmax.linear", ins, f"input_zero_point = {zero} : si32", sums, x.free)

    def matmul(self, x: Codes, y: Codes, zeros: Sequence[int]) -> Codes:
        sums = _as_sums((x.values - float(zeros[0])) @ (y.values - float(zeros[1])))
        last = sums.ndim - 1
        attributes = "lhs_zero_point = {} : si32, rhs_zero_point = {} : si32".format(*zeros)
        free = (x.free - {last}) | (y.free & {last})
        return self.op("minmax.matmul", [x, y], attributes, sums, free)

    def rescale(self, x: Codes, factors: np.ndarray, zero: int, low: int = -128) -> Codes:
        """By about `factors`, one per channel, in the form that docs/numerics.md gives."""
        fractions, exponents = np.frexp(factors.reshape(*[1] * (x.values.ndim - 1), -1))
        multipliers = ((fractions * 2**24).astype(np.int64) | 1) << 7
        shifts = 31 - exponents.astype(np.int64)
        steps = (x.values * multipliers + (1 << (shifts - 1))) >> shifts
        ins = [
            x,
            self.constant(multipliers.astype(np.int32)),
            self.constant(shifts.astype(np.int8)),
        ]
        attributes = f"zero_point = {zero} : si32, min = {low} : si32, max = 127 : si32"
        values = np.clip(steps + zero, low, 127).astype(np.int8)
        return self.op("minmax.rescale", ins, attributes, values, x.free)

    def table(self, x: Codes) -> Codes:
        table = self.codes(256)
        attribute = f"table = array<i8: {', '.join(map(str, table))}>"
        return self.op("minmax.table", [x], attribute, table[x.values.astype(int) + 128], x.free)

    def transpose(self, x: Codes, order: Sequence[int]) -> Codes:
        free = frozenset(axis for axis, source in enumerate(order) if source in x.free)
        values = x.values.transpose(order)
        return self.op("minmax.transpose", [x], f"permutation = {_array(order)}", values, free)

    def text(self) -> str:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        names = ", ".join(x.name for x in self.results.values())
        types = ", ".join(x.type for x in self.results.values())
        body = "\n  ".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @forward({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def expect(self, how: object, results: Sequence[np.ndarray]) -> None:
        faults = [
            f"{how}: {label} differs"
            for (label, x), actual in zip(self.results.items(), results, strict=True)
            if not np.array_equal(actual, x.values)
        ]
        assert not faults, "\n".join(faults)

    def check(self, name: str, paths: Sequence[Sequence[str]]) -> None:
        """Each path is a list of flags for `minmax run`."""
        model, inputs = tools.write(f"{name}.mlir", self.text()), [x.values for x in self.arguments]
        for flags in paths:
            self.expect([name, *flags], tools.run(model, inputs, len(self.results), flags))


def _as_sums(values: np.ndarray) -> np.ndarray:
    assert np.abs(values).max(initial=0) < 2**31
    return values.astype(np.int32)
