# RUN: %python-test
"""Calibrates calls, loops and branches, beside a function of unknown ops."""

import json
from pathlib import Path

import numpy as np

from support import tools

T = "tensor<1x1xf32>"
UNKNOWN = "--allow-unregistered-dialect"


def times(result: str, value: str, weight: str) -> str:
    return f"{result} = linalg.matmul ins({value}, {weight} : {T}, {T}) outs(%zero : {T}) -> {T}"


CONSTANTS = f"""%zero = arith.constant dense<0.0> : {T}
  %two = arith.constant dense<2.0> : {T}"""
model = tools.write(
    "model.mlir",
    f"""
func.func private @twice(%x: {T}) -> {T} {{
  {CONSTANTS}
  {times("%y", "%x", "%two")}
  return %y : {T}
}}
func.func @forward(%x: {T}, %flag: tensor<1xi1>) -> {T} {{
  {CONSTANTS}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %looped = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %x) -> {T} {{
    {times("%next", "%carried", "%two")}
    scf.yield %next : {T}
  }}
  %condition = tensor.extract %flag[%c0] : tensor<1xi1>
  %y = scf.if %condition -> {T} {{
    %called = func.call @twice(%looped) : ({T}) -> {T}
    scf.yield %called : {T}
  }} else {{
    %inner = scf.if %condition -> {T} {{
      scf.yield %x : {T}
    }} else {{
      {times("%rare", "%x", "%two")}
      scf.yield %rare : {T}
    }}
    scf.yield %inner : {T}
  }}
  return %y : {T}
}}
func.func private @other(%x: {T} {{minmax.stats = {{min = -7.0, max = 7.0}}}}) -> {T} {{
  %y = "vendor.op"(%x) ({{ "vendor.end"() : () -> () }}) : ({T}) -> {T}
  return %y : {T}
}}""",
)


def inputs(flag: bool) -> list[np.ndarray]:
    return [np.float32([[1]]), np.array([flag])]


def calibrate(flag: bool, *flags: str, status: int = 0) -> str:
    files = tools.save_inputs(model, inputs(flag))
    return tools.call("minmax", "calibrate", model, *files, *flags, status=status).stderr


warnings = calibrate(True, UNKNOWN, "-o", "calibrated.mlir", "--stats-file=then.json")
assert warnings.count("never ran") == 1 and "else branch of this scf.if never ran" in warnings
# In @twice; the input, in the loop, after it, the call and the branch; in @other.
expected = [(8, 8), (16, 16), (1, 1), (2, 8), (8, 8), (16, 16), (16, 16), (-7, 7)]
assert tools.read_stats(Path("calibrated.mlir")) == expected

done = tools.call("minmax-opt", UNKNOWN, "calibrated.mlir", "--quantize-minmax", "-o", "q.mlir")
# Only the matmul that never ran stays in float, and so is exact.
assert done.stderr.count("warning: this linear stays in float") == 1, done.stderr
np.testing.assert_allclose(tools.run(Path("q.mlir"), inputs(True), 1, [UNKNOWN])[0], 16, atol=0.1)
assert tools.run(Path("q.mlir"), inputs(False), 1, [UNKNOWN])[0] == 2

# A branch ran if it did in any shard.
calibrate(False, UNKNOWN, "--stats-file=else.json")
regions = json.loads(tools.call("minmax", "merge", "then.json", "else.json").stdout)["regions"]
assert [key for key, region in regions.items() if not region["ran"]] == ["forward/4/scf.if"]

assert UNKNOWN[1:] in calibrate(True, status=1)
files = tools.save_inputs(model, inputs(True)[:1])
errors = tools.call("minmax", "calibrate", model, UNKNOWN, "--function=other", *files, status=1)
assert "cannot run 'vendor." in errors.stderr, errors.stderr

half = tools.write(
    "half.mlir",
    """func.func @f(%x: tensor<2xf16>) -> tensor<2xf16> {
      %y = arith.addf %x, %x : tensor<2xf16>
      return %y : tensor<2xf16>
    }""",
)
assert tools.read_stats(tools.calibrate(half, [np.float16([-1, 3])])) == [(-1, 3), (-2, 6)]
