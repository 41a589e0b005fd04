# RUN: %python-test
"""f16 and bf16 models calibrate and quantize, and keep their signatures."""

import numpy as np

from support import composites, paths, tools
from support.checks import sqnr
from support.graph import Graph
from support.reference import Window

for element in ("f16", "bf16"):
    g = Graph(seed=1, stats=False, element=element, resources=element == "bf16")
    window = Window((3, 3), low=(1, 1), high=(1, 1))
    x = g.conv(g.sample(2, 3, 5, 4), g.weights(7, 3, 3, 3), window, g.weights(7))
    g.output("convolution", g.max_pool(g.clamp(g.batch_norm(x, 1)), window))
    x = composites.gelu(g, g.linear(composites.norm(g, g.sample(5, 19)), g.weights(11, 19)))
    g.output("block", composites.softmax(g, g.linear(x, g.weights(6, 11))))
    # 7e-8 is the least f16 above 0, so a scale held in f16 would be 0.
    g.output("tiny weights", g.linear(g.input([[2048] * 32]), np.full((2, 32), 2.0**-24)))

    model = tools.calibrate(tools.write(f"{element}.mlir", g.text()), g.inputs)
    results = paths.run_everywhere(model, g.inputs, list(g.results))
    for (label, expected), actual in zip(g.results.items(), results, strict=True):
        assert sqnr(actual, expected.real) > 30, (element, label, sqnr(actual, expected.real))
    signature = tools.read_signature(tools.quantize(model, "linalg"))
    assert signature.count(f"x{element}>") == len(g.inputs) + len(g.results), signature

g = Graph(seed=2)
x, w = g.random.uniform(-1, 2, (1, 4, 3, 5)), g.weights(6, 1, 1, 5).astype("<f2")
model = tools.write(
    "tosa.mlir",
    f"""func.func @forward(%x: tensor<1x4x3x5xf16>) -> tensor<1x4x3x6xf16> {{
  %w = "tosa.const"() <{{values = dense<"0x{w.tobytes().hex()}"> : tensor<6x1x1x5xf16>}}>
      : () -> tensor<6x1x1x5xf16>
  %b = "tosa.const"() <{{values = dense<0.5> : tensor<6xf16>}}> : () -> tensor<6xf16>
  %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf16>}}> : () -> tensor<1xf16>
  %y = tosa.conv2d %x, %w, %b, %z, %z {{acc_type = f32, dilation = array<i64: 1, 1>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}} : (tensor<1x4x3x5xf16>,
      tensor<6x1x1x5xf16>, tensor<6xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x4x3x6xf16>
  %r = tosa.clamp %y {{min_val = 0.0 : f16, max_val = 6.0 : f16}}
      : (tensor<1x4x3x6xf16>) -> tensor<1x4x3x6xf16>
  return %r : tensor<1x4x3x6xf16>
}}
""",
)
(y,) = paths.run_everywhere(tools.calibrate(model, [x]), [x], ["TOSA"], tosa=True)
assert sqnr(y, np.clip(x @ w[:, 0, 0].T + 0.5, 0, 6)) > 35
