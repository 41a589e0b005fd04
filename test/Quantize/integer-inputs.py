# RUN: %python-test %S/Inputs/integer-inputs.mlir
"""Unsigned inputs are not read as signed, and a model's own integer arithmetic stays exact."""

import sys
from pathlib import Path

import numpy as np

from support import paths, tools

pixels = np.array([[200, 100], [255, 0]], np.uint8)
counts = np.array([[30001, -7], [-20000, 12345]], np.int32)
model = tools.calibrate(Path(sys.argv[1]), [pixels, counts])
unsigned, signed, exact = paths.run_everywhere(model, [pixels, counts], ["u8", "i32", "exact"])
np.testing.assert_allclose(unsigned.ravel(), [16, -129], atol=1.5)
np.testing.assert_allclose(signed.ravel(), counts @ [1, 2], atol=500)
np.testing.assert_array_equal(exact, counts @ counts + counts)
