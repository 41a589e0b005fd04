# RUN: %python-test %root/tools/demo/run %build/bin
"""The demo's table shows a model that is as accurate in int8, at under a third of the size."""

import re
import sys

from support import tools

table = tools.call(sys.argv[1], sys.argv[2], ".").stdout
(float_accuracy, float_size), (int8_accuracy, int8_size) = (
    map(float, re.search(rf"^{row} +([\d.]+) % +(\d+) bytes +[\d.]+ ms$", table, re.M).groups())
    for row in ("float", "int8")
)
# PyTorch gets 92.6; one image is 0.1.
assert abs(float_accuracy - 92.6) < 0.15, table
assert float_accuracy - int8_accuracy < 0.45, table
assert int8_size < float_size / 3, table
