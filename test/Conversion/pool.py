# RUN: %python-test
"""Random max and average pools, on every path."""

from support import cases
from support.checks import check_int8
from support.graph import Graph

check_int8("pools", cases.pools(Graph(seed=7), 18))
