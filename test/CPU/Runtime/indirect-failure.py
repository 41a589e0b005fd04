# RUN: %python-test
"""A check that fails behind an indirect call is an error like any other."""

import numpy as np

from support import tools

model = tools.write(
    "model.mlir",
    """func.func private @checked(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %holds = arith.cmpf ogt, %x, %zero : f32
  cf.assert %holds, "expected a positive number"
  return %x : f32
}
func.func private @doubled(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
func.func @forward(%x: tensor<f32>) -> tensor<f32> {
  %value = tensor.extract %x[] : tensor<f32>
  %five = arith.constant 5.0 : f32
  %is_small = arith.cmpf olt, %value, %five : f32
  %first = func.constant @checked : (f32) -> f32
  %second = func.constant @doubled : (f32) -> f32
  %chosen = arith.select %is_small, %first, %second : (f32) -> f32
  %y = func.call_indirect %chosen(%value) : (f32) -> f32
  %result = tensor.from_elements %y : tensor<f32>
  return %result : tensor<f32>
}""",
)
(y,) = tools.run(model, [np.float32([1, 6])])
np.testing.assert_array_equal(y, [1, 12])
np.save("bad.npy", np.float32([-1]))
failed = tools.call("minmax", "run", model, "--input=bad.npy", "--output=y.npy", status=1)
assert "expected a positive number" in failed.stderr, failed.stderr
