# RUN: %python-test
"""Schemes that pass codes from op to op give NumPy's results on every target."""

from support.schemes import check_all

check_all(
    16807,
    "activation-type=u8 weight-type=u8 weight-symmetric=false",
    "activation-type=i4 weight-type=i3",
    "activation-symmetric=true weight-type=u4 weight-granularity=tensor",
    "activation-type=u4 weight-type=i2 weight-symmetric=false",
    "weight-type=i6 clip=-0.5,1.5",
)
