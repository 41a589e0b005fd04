# RUN: %python-test
"""Groups of weights and of activations, ragged ones too, give NumPy's results on every target."""

from support.schemes import check_all

check_all(
    13983,
    "weight-type=i4 weight-granularity=group group-size=32",
    "activation-granularity=group group-size=16 weight-symmetric=false",
    "activation-granularity=channel activation-type=u8",
    "dynamic=true activation-granularity=group weight-granularity=group group-size=9"
    " weight-type=u3",
    "dynamic=true activation-granularity=group activation-symmetric=true"
    " group-size=32 weight-type=i7",
)
