"""Checks `minmax compare` and `minmax tune`.

ResNet-18 gets outliers planted in it. A model with labels is tuned beside NNCF, which times both,
so keep the machine idle.
"""

import sys

import beside_nncf
import harness
import planted
import tasks
from product import MinMax

PLANTED_MODEL = "resnet18"
DEFAULT_MODELS = [PLANTED_MODEL, "mobilenetv2-fashion", "mobilenetv3-fashion", "distilbert-tuning"]


def main() -> int:
    parser = harness.argument_parser(__doc__, DEFAULT_MODELS)
    parser.add_argument("--plantings", type=int, default=10, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="draws the plantings")
    parser.add_argument(
        "--time-limit",
        type=int,
        default=600,
        metavar="SECONDS",
        help="for each search with labels (default: %(default)s)",
    )
    parser.add_argument(
        "--reuse-nncf", action="store_true", help="take NNCF's model and times from the last run"
    )
    args = parser.parse_args()
    if any(m.name != PLANTED_MODEL and m.task is not tasks.ACCURACY for m in args.models):
        parser.error(f"expected {PLANTED_MODEL}, or models with labels")
    if min(args.plantings, args.time_limit) < 1:
        parser.error("expected positive numbers of plantings and seconds")

    minmax, passed = MinMax(args.bin.resolve()), True
    for model in args.models:
        export = harness.cached_export(model, args.work.resolve())
        scratch = harness.scratch_folder(export, "tune")
        if model.name == PLANTED_MODEL:
            rows = planted.check(minmax, model, export, scratch, args.plantings, args.seed)
            passed &= harness.judge(model.name, "expected", rows)
        else:
            rows = beside_nncf.check(
                minmax, model, export, scratch, args.time_limit, reuse=args.reuse_nncf
            )
            passed &= harness.judge(model.name, "NNCF", rows)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
