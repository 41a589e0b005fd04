# RUN: %python-test
"""16-bit and 8-bit float activations give NumPy's results on every target."""

from support.schemes import check_all

check_all(
    29619,
    "activation-type=i16",
    "activation-type=u16 weight-type=i4 weight-granularity=group group-size=16",
    "activation-type=f8e4m3 weight-type=f8e4m3",
    "activation-type=f8e5m2 weight-type=f8e5m2 activation-granularity=channel",
    "activation-type=f8e4m3 dynamic=true activation-granularity=group group-size=16",
)
