# RUN: %python-test
"""Weights-only schemes need no stats, and give NumPy's results on every target."""

from support.schemes import check_all

check_all(
    10791,
    "activation-type=none",
    "activation-type=none weight-type=u4 weight-symmetric=false"
    " weight-granularity=group group-size=16",
    "activation-type=none weight-type=i2 weight-granularity=group group-size=7",
    "activation-type=none weight-type=f8e4m3 weight-granularity=tensor",
    "activation-type=none weight-type=i5 weight-symmetric=false"
    " weight-granularity=group group-size=32",
)
