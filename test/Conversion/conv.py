# RUN: %python-test
"""Random convolutions, on every path."""

from support import cases
from support.checks import check_int8
from support.graph import Graph

check_int8("plain", cases.convolutions(Graph(seed=1), 16))
