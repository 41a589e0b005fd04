# RUN: %python-test
"""Dynamic schemes need no stats, and give NumPy's results on every target."""

from support.schemes import check_all

check_all(
    19566,
    "dynamic=true",
    "dynamic=true activation-granularity=token weight-symmetric=false clip=-1,2",
    "dynamic=true activation-granularity=channel activation-type=i4",
    "dynamic=true activation-granularity=token activation-symmetric=true weight-type=i4",
    "dynamic=true activation-granularity=token activation-type=i16",
)
