# RUN: %python-test
"""Random grouped and depthwise convolutions, on every path."""

from support import cases
from support.checks import check_int8
from support.graph import Graph

check_int8("grouped", cases.grouped_convolutions(Graph(seed=2), 8))
check_int8("depthwise", cases.depthwise_convolutions(Graph(seed=3), 8))
