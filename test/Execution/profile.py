# RUN: %python-test
"""--profile lists every step in order, and its parts add up."""

import re

import numpy as np

from support import tools
from support.graph import Graph

g = Graph()
y = g.linear(g.sample(256, 512), g.weights(512, 512))
g.output("y", g.linear(y, g.weights(8, 512)))
model = tools.write("m.mlir", g.text())
inputs = tools.save_inputs(model, g.inputs)


def read_profile(*flags: str) -> list[list[tuple[float, str]]]:
    """The steps and the kinds, as (milliseconds, description)."""
    text = tools.call("minmax", "run", quantized, *inputs, "--profile", *flags).stdout
    assert re.search(r"^median \d", text, re.MULTILINE), text
    return [
        [(float(line[:9]), line[38:]) for line in table.splitlines() if re.match(r" *\d", line)]
        for table in text.split("\n\n")[:2]
    ]


quantized = tools.quantize(model, "quant")
steps, (*kinds, (total, _)) = read_profile("--repeat=21")
large, small = (time for time, description in steps if description.startswith("linear"))
assert large > small > 0, steps
assert all("line " in description for _, description in steps), steps
np.testing.assert_allclose(sum(time for time, _ in kinds), total, atol=0.01)

# On a busy machine the limit comes out low, and AVX2's saturating kernels pass it anyway.
text = tools.call("minmax", "run", quantized, *inputs, "--profile").stdout
time, speed, share = re.search(r"(\S+) +\S+ % +(\S+) +(\d+) %  linear 512", text).groups()
limit = float(re.search(r"limit (\S+) GMAC/s on integers", text)[1])
np.testing.assert_allclose(float(time) * float(speed), 256 * 512 * 512 / 1e6, rtol=0.02)
np.testing.assert_allclose(100 * float(speed) / limit, int(share), atol=1)
assert 0 < int(share) < 400, text

steps, _ = read_profile("--portable", "--repeat=1")
assert steps and all(description.startswith("portable") for _, description in steps), steps

cpu = tools.quantize(model, "cpu")
tools.expect_error("target=quant", "minmax", "run", cpu, *inputs, "--profile", "--output")
