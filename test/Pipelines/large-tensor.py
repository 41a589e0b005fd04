# REQUIRES: large
# RUN: %python-test
"""One layer writes more than 2^31 codes and the next reads them. It needs 3 GB of memory."""

import numpy as np

from support import tools
from support.graph import Graph

WIDTH, ROWS, KINDS = 2**14, 2**17 + 50, 37
assert WIDTH * ROWS > 2**31

# The model is built for a few rows, with a dynamic batch, and then run on many copies of them.
# KINDS is odd, so an offset that wraps cannot land on an equal row.
g = Graph(seed=1, dynamic=True)
hidden = g.clamp(g.linear(g.sample(KINDS, 4), g.weights(WIDTH, 4)))
expected = g.linear(hidden, g.weights(3, WIDTH))
g.output("y", expected)

kinds = np.arange(ROWS) % KINDS
model = tools.quantize(tools.write("model.mlir", g.text()), "quant")
# A folder's file is one call, however many rows it has.
(y,) = tools.run(model, [[g.inputs[0][kinds]]])
np.testing.assert_allclose(y, expected.rounded[kinds], rtol=0, atol=1.01 * expected.grid.scale)
