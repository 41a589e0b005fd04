# RUN: %python-test
"""Single ops at the edges of what TOSA allows, against NumPy."""

import numpy as np

from support import tools, tosa
from support.tosa import literal, type_of

random = np.random.default_rng(0)


def check(
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    body: str,
    tolerance: float = 0,
    **constants: np.ndarray,
) -> None:
    """`body` makes `%y : !y` from `%x : !x` and the constants."""
    lines = [f"!{key} = {type_of(value)}" for key, value in {"x": x, "y": y, **constants}.items()]
    lines.append("func.func @forward(%x: !x) -> !y {")
    lines += [f"%{key} = arith.constant {literal(value)}" for key, value in constants.items()]
    model = tools.write(f"{name}.mlir", "\n".join([*lines, body, "return %y : !y }"]))
    is_float = "f" in (x.dtype.kind, y.dtype.kind)
    lowered = tosa.transform(model, "tosa", "--minmax-to-tosa")
    tosa.check(lowered, [x], [y], tosa.BOTH_PROFILES if is_float else "pro_int", tolerance)


def codes(*shape: int) -> np.ndarray:
    return random.integers(-128, 128, shape, np.int8)


def arrays(**values: list[int]) -> str:
    return ", ".join(f"{key} = array<i64: {str(v)[1:-1]}>" for key, v in values.items())


# An odd zero point shows whether it is added before the rounding.
check(
    "quantize",
    np.float32([0.5, 1.5, 2.5, -2.5, np.nan, np.inf, -np.inf, 1e30]),
    np.int8([3, 5, 5, 1, -128, 127, -128, 127]),
    "%y = minmax.quantize %x {inverse_scale = 1.0 : f32, zero_point = 3 : si32} : (!x) -> !y",
)

# Sums too wide for their shift, and parameters along each set of axes.
for shape in [(1, 1, 1), (1, 1, 5), (1, 4, 1), (3, 1, 5)]:
    sums = random.integers(-(2**31), 2**31, (3, 4, 5)) >> random.integers(0, 32, (3, 4, 5))
    m, s = random.integers(2**30, 2**31, shape), random.integers(22, 36, shape)
    check(
        "rescale",
        sums.astype(np.int32),
        np.clip(((sums * m + (1 << (s - 1))) >> s) - 7, -100, 127).astype(np.int8),
        "%y = minmax.rescale %x, %m, %s {zero_point = -7 : si32, min = -100 : si32,"
        " max = 127 : si32} : (!x, !m, !s) -> !y",
        m=m.astype(np.int32),
        s=s.astype(np.int8),
    )


def check_pools(
    window: list[int], strides: list[int], dilations: list[int], low: list[int], high: list[int]
) -> None:
    def taps(values: np.ndarray, fill: int) -> np.ndarray:
        padded = np.pad(values, list(zip(low, high, strict=True)), constant_values=fill)
        extents = [(size - 1) * step + 1 for size, step in zip(window, dilations, strict=True)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, extents)
        return windows[tuple(slice(None, None, step) for step in strides + dilations)]

    x = codes(4, 7, 6)
    fields = arrays(window=window, strides=strides, dilations=dilations, low=low, high=high)
    most = taps(x, -128).max((3, 4, 5))
    check("max", x, most, f"%y = minmax.max_pool %x {{{fields}}} : (!x) -> !y")
    total = taps(x.astype(np.int32) - 9, 0).sum((3, 4, 5), np.int32)
    fields += ", input_zero_point = 9 : si32"
    check("sum", x, total, f"%y = minmax.sum_pool %x {{{fields}}} : (!x) -> !y")


# Windows that no single TOSA op has: dilated, on three axes, or with wide padding.
check_pools([1, 2, 3], [1, 2, 1], [1, 3, 2], [0, 1, 0], [0, 0, 2])
check_pools([2, 2, 2], [2, 3, 1], [1, 1, 1], [0, 1, 0], [1, 0, 0])
check_pools([1, 2, 6], [1, 1, 1], [1, 1, 1], [0, 3, 0], [0, 2, 0])
check_pools([4, 1, 2], [1, 1, 9], [1, 1, 1], [0, 0, 2], [0, 0, 0])

# More groups than one CONCAT takes, and a depthwise convolution with a multiplier.
for groups, depth in [(70, 2), (3, 1)]:
    x, w, c = codes(1, 2, 3, groups * depth), codes(groups * 2, 1, 1, depth), codes(groups * 2)
    grouped = x.reshape(1, 2, 3, groups, depth).astype(np.int32) + 5
    y = np.einsum("nhwgc,gfc->nhwgf", grouped, w.reshape(groups, 2, depth)).reshape(1, 2, 3, -1)
    fields = arrays(strides=[1, 1], dilations=[1, 1], low=[0, 0], high=[0, 0])
    body = f"%y = minmax.conv %x, %w, %c {{{fields}, input_zero_point = -5 : si32}}"
    check("groups", x, y + c, body + " : (!x, !w, !c) -> !y", w=w, c=c.astype(np.int32))


def check_map(x: np.ndarray, y: np.ndarray, body: str) -> None:
    """`body` makes %r from %a."""
    head = "%y = minmax.map %x : (!x) -> !y { ^bb0(%a: f32):\n%two = arith.constant 2.0 : f32\n"
    check("map", x, y.astype(np.float32), f"{head}{body}\nminmax.yield %r : f32 }}", 1e-5)


x = np.float32([0.25, 1, 2, 7.5])
for op in ["sqrt", "exp2", "expm1", "log1p", "log2"]:
    check_map(x, getattr(np, op)(x), f"%r = math.{op} %a : f32")
check_map(x, 2 / x, "%r = arith.divf %two, %a : f32")
check_map(-x, (-x) ** -3, "%n = arith.constant -3 : i64\n%r = math.fpowi %a, %n : f32, i64")
check_map(-x, np.trunc(-x), "%n = arith.fptosi %a : f32 to i32\n%r = arith.sitofp %n : i32 to f32")

# Each comparison sets one bit of the result.
x = np.float32([1, 2, 3, np.nan])
ordered = {"eq": x == 2, "gt": x > 2, "ge": x >= 2, "lt": x < 2, "le": x <= 2, "ne": abs(x - 2) > 0}
truths = {"ord": x == x, "uno": x != x}
for key, truth in ordered.items():
    truths |= {f"o{key}": truth, f"u{key}": truth | (x != x)}
body, y = "%s0 = arith.constant 0.0 : f32\n", np.zeros(4)
for n, (predicate, truth) in enumerate(truths.items()):
    body += f"%c{n} = arith.cmpf {predicate}, %a, %two : f32\n"
    body += (
        f"%f{n} = arith.uitofp %c{n} : i1 to f32\n%s{n + 1} = math.fma %s{n}, %two, %f{n} : f32\n"
    )
    y = 2 * y + truth
check_map(x, y, f"{body}%r = math.absf %s{len(truths)} : f32")

x, picks = codes(2, 5, 3), np.int32([[4, 0], [0, 2]])
body = "%y = minmax.gather %x, %picks {axis = 1} : (!x, !picks) -> !y"
check("gather", x, x[:, picks], body, picks=picks)

# What raising leaves of linalg and tensor.
x = random.normal(size=(2, 5, 3)).astype(np.float32)
check(
    "strided",
    x,
    x[1, ::2, 1:],
    "%y = tensor.extract_slice %x[1, 0, 1] [1, 3, 2] [1, 2, 1] : !x to !y",
)
y = np.ones((2, 12, 9), np.float32)
y[:, 2:11:2, 1::3] = x
check(
    "spread",
    x,
    y,
    """%one = arith.constant 1.0 : f32
    %e = tensor.empty() : !y
    %f = linalg.fill ins(%one : f32) outs(%e : !y) -> !y
    %y = tensor.insert_slice %x into %f[0, 2, 1] [2, 5, 3] [1, 2, 3] : !x into !y""",
)
check(
    "broadcast",
    x,
    np.stack([x] * 4, 1),
    "%e = tensor.empty() : !y\n%y = linalg.broadcast ins(%x : !x) outs(%e : !y) dimensions = [1]",
)

LOOPS = 'iterator_types = ["parallel", "parallel", "parallel"]'
ALL = "affine_map<(i, j, k) -> (i, j, k)>"
check(
    "resize",
    x,
    x[:, np.arange(15) // 3],
    f"""%e = tensor.empty() : !y
    %three = arith.constant 3.0 : f32
    %y = linalg.generic {{indexing_maps = [{ALL}], {LOOPS}}} outs(%e : !y) {{
    ^bb0(%out: f32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %k = linalg.index 2 : index
      %whole = arith.index_cast %j : index to i64
      %real = arith.sitofp %whole : i64 to f32
      %place = arith.divf %real, %three : f32
      %floor = arith.fptosi %place : f32 to i64
      %row = arith.index_cast %floor : i64 to index
      %r = tensor.extract %x[%i, %row, %k] : !x
      linalg.yield %r : f32
    }} -> !y""",
)
ids, table = np.int32([[4, 0, 4], [1, 3, 2]]), codes(5, 6)
check(
    "embedding",
    ids,
    table[ids],
    f"""%e = tensor.empty() : !y
    %rows = arith.constant 5 : index
    %y = linalg.generic {{indexing_maps = [affine_map<(i, j, k) -> (i, j)>, {ALL}], {LOOPS}}}
        ins(%x : !x) outs(%e : !y) {{
    ^bb0(%id: i32, %out: i8):
      %row = arith.index_cast %id : i32 to index
      %k = linalg.index 2 : index
      %inside = arith.cmpi slt, %row, %rows : index
      cf.assert %inside, "no such row"
      %r = tensor.extract %table[%row, %k] : !table
      linalg.yield %r : i8
    }} -> !y""",
    table=table,
)
# An attention mask, which is looked up as booleans.
check(
    "mask",
    ids,
    (ids[:, ::-1] > 1).astype(np.int32)[..., None],
    f"""%bits = tensor.empty() : tensor<2x3xi1>
    %one = arith.constant 1 : i32
    %mask = linalg.map ins(%x : !x) outs(%bits : tensor<2x3xi1>) (%id: i32, %out: i1) {{
      %r = arith.cmpi sgt, %id, %one : i32
      linalg.yield %r : i1
    }}
    %e = tensor.empty() : !y
    %last = arith.constant 2 : index
    %y = linalg.generic {{indexing_maps = [{ALL}], {LOOPS}}} outs(%e : !y) {{
    ^bb0(%out: i32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %column = arith.subi %last, %j : index
      %bit = tensor.extract %mask[%i, %column] : tensor<2x3xi1>
      %r = arith.extui %bit : i1 to i32
      linalg.yield %r : i32
    }} -> !y""",
)
