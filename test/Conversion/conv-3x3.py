# RUN: %python-test
"""Random 3x3 convolutions of stride 1 with many channels, on every path."""

from support import cases
from support.checks import check_int8
from support.graph import Graph

check_int8("wide", cases.wide_3x3_convolutions(Graph(seed=4), 16))
