# RUN: %python-test
"""Random linear layers, and products of two activations, on every path."""

from support import cases
from support.checks import check_int8
from support.graph import Graph

check_int8("linear", cases.linears(Graph(seed=5), 12))
check_int8("matmul", cases.matmuls(Graph(seed=6), 8))
