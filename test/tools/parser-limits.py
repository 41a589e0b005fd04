# RUN: %python-test
"""Nesting up to the limit works. What would crash MLIR's parser is an error."""

from support import tools

FUNCTION = "func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> attributes {{a = {}}} {{\n"
BODY = "  return %x : tensor<2xf32>\n}\n"


def nest(depth: int) -> str:
    return FUNCTION.format("[" * depth + "]" * depth) + BODY


tools.call("minmax-opt", tools.write("fits.mlir", nest(499)))
regions = "scf.execute_region {\n" * 499 + "scf.yield }\n" * 499
tools.call(
    "minmax-opt",
    tools.write("regions.mlir", FUNCTION.format(1) + regions + BODY),
    "--quantize-minmax=dynamic",
)
# Brackets in strings and comments do not count.
quoted = '["\\\\", "\\"' + "(" * 999 + '"]'
tools.call(
    "minmax-opt", tools.write("text.mlir", f"// {'{' * 999}\n{FUNCTION.format(quoted)}{BODY}")
)

for depth in (500, 100_000):
    deep = tools.write("deep.mlir", "\n" + nest(depth))
    for command in (["minmax-opt"], ["minmax", "calibrate"]):
        tools.expect_error(
            "deep.mlir:2: expected brackets to nest at most 500", *command, deep, "-o"
        )

BLOB = """%0 = arith.constant dense_resource<w> : tensor<1xf32>
{-# dialect_resources: { builtin: { w: "0x0N0000000000803F" } } #-}
"""
tools.call("minmax-opt", tools.write("aligned.mlir", BLOB.replace("N", "4")))
unaligned = tools.write("unaligned.mlir", BLOB.replace("N", "0"))
tools.expect_error("unaligned.mlir:2: .* alignment above 0", "minmax-opt", unaligned, "-o")
