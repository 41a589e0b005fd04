# RUN: %python-test
"""An array that does not suit its argument gets an error that names both, and a likely cause."""

from pathlib import Path

import numpy as np

from support import tools


def write_pair(image: str) -> Path:
    types = f"tensor<{image}xf32>, tensor<1x5xi32>"
    return tools.write(
        "pair.mlir",
        f'func.func @f(%x: tensor<{image}xf32> loc("image"), %m: tensor<1x5xi32> loc("mask"))\n'
        f"    -> ({types}) {{\n  return %x, %m : {types}\n}}\n",
    )


def refuse(model: Path, inputs: list[np.ndarray], pattern: str) -> None:
    flags = tools.save_inputs(model, inputs)
    tools.expect_error(pattern, "minmax", "run", model, *flags, "--output=a.npy", "--output")


mask = np.ones((2, 5), np.int32)
IMAGE = r"in0.npy: .* for argument 0 'image'.*"
for wanted, shape, dtype, hint in [
    ("1x3x6x4", (2, 6, 4, 3), "f4", r"looks channels-last.*transpose\(0, 3, 1, 2\)$"),
    ("?x3x?x?", (2, 6, 4, 3), "f4", r"looks channels-last.*transpose\(0, 3, 1, 2\)$"),
    ("1x3x6x4", (2, 1, 6, 4, 3), "f4", r"looks channels-last.*transpose\(0, 1, 4, 2, 3\)$"),
    ("1x6x4x3", (2, 3, 6, 4), "f4", r"looks channels-first.*transpose\(0, 2, 3, 1\)$"),
    ("1x3x6x4", (2, 3, 6, 4), "u1", "xui8>'; if these are uint8 pixels"),
    ("1x3x6x4", (6, 4, 3), "u1", "lacks the first axis.*channels-last.*uint8 pixels"),
    ("1x3x6x4", (2, 3, 6, 4), "i8", "takes floats"),
    ("1x3x6x4", (2, 3, 7, 4), "f4", "xf32>'$"),
]:
    refuse(write_pair(wanted), [np.zeros(shape, dtype), mask], f"(?m){IMAGE}{hint}")

model, image = write_pair("1x3"), np.zeros((2, 3), np.float32)
MASK = "argument 1 'mask'"
refuse(model, [mask, image], f"{IMAGE}it would fit {MASK}, so check the order")
refuse(model, [image, np.float32(mask)], f"in1.npy: .*{MASK}.*takes integers")
refuse(model, [image, np.int64(mask) << 40], f"in1.npy: expected values that fit 'i32' for {MASK}")
refuse(model, [np.tile(image, (2, 1)), mask], f"as many samples.*found 2 for {MASK}")
refuse(model, [image, mask, mask], f"expected 2 --input.*{MASK} is tensor<1x5xi32>")
np.savez("data.npz", image=image, ids=mask[:, :4])
archive = ["minmax", "run", model, "--input=data.npz", "--output=a.npy", "--output"]
tools.expect_error(f"no array fits.*{MASK} is tensor<1x5xi32>", *archive)


def write_cast(cast: str, element: str = "i8", attributes: str = "") -> Path:
    return tools.write(
        "cast.mlir",
        f"""func.func @f(%x: tensor<1x4x{element}> {attributes} loc("x")) -> tensor<4xf32> {{
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<1x4x{element}> into tensor<4x{element}>
  %empty = tensor.empty() : tensor<4xf32>
  %y = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                        iterator_types = ["parallel"]}}
      ins(%flat : tensor<4x{element}>) outs(%empty : tensor<4xf32>) {{
  ^bb0(%a: {element}, %old: f32):
    %r = arith.{cast} %a : {element} to f32
    linalg.yield %r : f32
  }} -> tensor<4xf32>
  return %y : tensor<4xf32>
}}""",
    )


def refuse_values(model: Path, values: np.ndarray, pattern: str) -> None:
    flags = tools.save_inputs(model, [values])
    tools.expect_error(pattern, "minmax", "run", model, *flags, "--output")


# An unsigned value never turns negative, nor a negative one unsigned.
pixels = np.uint8([[0, 100, 200, 255]])
SIGNED = "for argument 0 'x'; the model takes it as signed"
from_tosa = tools.write(
    "tosa.mlir",
    """func.func @f(%x: tensor<1x4xi8> loc("x")) -> tensor<1x4xf32> {
  %y = tosa.cast %x : (tensor<1x4xi8>) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}""",
)
refuse_values(from_tosa, pixels, SIGNED)
np.testing.assert_array_equal(tools.run(from_tosa, [pixels // 2])[0], pixels // 2)
refuse_values(write_cast("sitofp"), pixels, SIGNED)
refuse_values(write_cast("sitofp", "i32"), np.uint32(pixels) << 24, SIGNED)
refuse_values(write_cast("uitofp"), -np.int32(pixels // 2), "expected values that fit 'ui8'")
calibrated = tools.calibrate(tools.write_negation("1x4"), [np.float32(pixels)])
codes = tools.quantize(calibrated, "quant", "quantized-io=true")
refuse_values(codes, pixels, "takes it as signed")
# The output of target=cpu still tells which it is.
options = "activation-type=none"
refuse_values(tools.quantize(write_cast("sitofp"), "cpu", options), pixels, "takes it as signed")
(y,) = tools.run(tools.quantize(write_cast("uitofp"), "cpu", options), [pixels])
np.testing.assert_array_equal(y, pixels[0])
for attributes in ["", "{io.unsigned}"]:
    for values in [pixels, np.int64(pixels)]:
        (y,) = tools.run(write_cast("uitofp", attributes=attributes), [values])
        np.testing.assert_array_equal(y, pixels[0])
