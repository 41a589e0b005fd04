# RUN: %python-test
"""One compiled model serves any number of threads, and really uses them."""

import numpy as np

from support import c, tools
from support.graph import Graph
from support.integers import Module

m = Module(seed=1)
x = m.input(m.codes(200, 64))
m.output("sums", m.linear(x, m.codes(96, 64), m.codes(96) * 9.0, 5))
(expected,) = (y.values for y in m.results.values())
x.values.tofile("x")
expected.tofile("y")
model = tools.write("m.mlir", m.text())

# The workspace has room for one thread, or for two.
BODY = """
static int8_t x[M_INPUT0_ELEMENTS];
static int32_t y[M_OUTPUT0_ELEMENTS], expected[M_OUTPUT0_ELEMENTS];
assert(fread(x, sizeof x, 1, fopen("x", "rb")));
assert(fread(expected, sizeof y, 1, fopen("y", "rb")));
void *workspace = malloc(M_WORKSPACE_BYTES);
assert(strstr(m_set_threads(0), "1 to 1024") && m_set_threads(1025));
for (int threads = 1; threads < 6; ++threads) {
  memset(y, 0, sizeof y);
  assert(!m_set_threads(threads) && !m_run(workspace, x, y));
  assert(!memcmp(y, expected, sizeof y));
  char line[256];
  for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
    if (!strncmp(line, "Threads:", 8))
      printf("%d ", atoi(line + 8));
}
"""
for output, flags in [("m.o", []), ("m.so", []), ("m.so", ["--threads=2"])]:
    printed = c.run_main("m.h", BODY, c.compile_model(model, output, *flags))
    assert printed.split() == list("12345"), printed

# So does the output of target=cpu, whatever its default.
g = Graph(seed=1)
g.output("y", g.linear(g.sample(40, 24), g.weights(37, 24)))
model = tools.write("float.mlir", g.text())
(expected,) = tools.run(tools.quantize(model, "quant"), g.inputs)
for default, given in [(1, 3), (2, 1), (2, 5)]:
    lowered = tools.quantize(model, "cpu", f"threads={default}")
    (actual,) = tools.run(lowered, g.inputs, 1, [f"--threads={given}"])
    np.testing.assert_array_equal(actual, expected)
