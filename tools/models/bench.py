"""Times minmax beside ONNX Runtime, OpenVINO and IREE. It reports and never judges.

Each peer's int8 set-ups take turns with ours, each in a process of its own, and its fastest counts.
A speed-up is the fastest peer's time over the engine's. "best dB" is the SQNR of the engine's most
accurate set-up. A peer's peak memory includes Python and NumPy; ours is that of a C program.
"""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import harness
from catalog import MODELS
from product import MinMax
from speed import bandwidth, chart, engines, race, report, suites, tool_speed
from speed.case import Case

DEFAULT_MODELS = ["resnet18", "resnet50", "mobilenetv2", "minilm", "distilbert-sst2", "vit-base"]
# The tools suite wants 128 calibration samples, and takes long over each model.
TOOLS_MODELS = ["resnet18", "resnet50", "mobilenetv2", "minilm"]


def parse_arguments() -> argparse.Namespace:
    parser = harness.argument_parser(__doc__, DEFAULT_MODELS)
    parser.add_argument(
        "--suite",
        choices=["models", "batches", "layers", "dynamic", "decoding", "tools"],
        default="models",
        help="models: batch 1 (the default); batches: batch 8 and dynamic shapes; layers: shapes"
        " drawn from --seed, and a batched matmul; dynamic, decoding: dynamic int8 and 4-bit"
        " weights, against the same in ONNX Runtime; tools: quantizing, and the first result"
        f" (by default of {', '.join(TOOLS_MODELS)})",
    )
    parser.add_argument("--seed", type=int, default=0, help="draws the layers")
    parser.add_argument(
        "--threads", type=int, action="append", help="may repeat (default: 1 and 2)"
    )
    parser.add_argument("--rounds", type=int, help="default: 7, or 3 for tools")
    parser.add_argument("--every-setup", action="store_true", help="print the slower set-ups too")
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="gets SUITE.json and SUITE.svg (default: WORK)"
    )
    args = parser.parse_args()
    if min([*(args.threads or []), 1 if args.rounds is None else args.rounds]) < 1:
        parser.error("expected positive numbers of threads and rounds")
    if args.suite == "tools" and args.models is parser.get_default("models"):
        args.models = [MODELS[name] for name in TOOLS_MODELS]
    # The workers run in another folder.
    args.work = args.work.resolve()
    args.output = args.output or args.work
    return args


def cases_of(args: argparse.Namespace) -> Sequence[Case]:
    if args.suite == "layers":
        return suites.single_layers(args.seed, args.work)
    if args.suite == "decoding":
        return suites.decoding(args.work)
    of_models = {
        "models": suites.whole_models,
        "batches": suites.batches,
        "dynamic": suites.dynamic,
    }
    return of_models[args.suite](args.models, args.work)


def bench_latency(minmax: MinMax, args: argparse.Namespace) -> dict[str, object]:
    found, cases = engines.find(minmax), cases_of(args)
    races = []
    for case in cases:
        setups = {engine: of(case) for engine, of in found.setups.items()}
        scores: dict[tuple[str, str], float] = {}
        for threads in args.threads or [1, 2]:
            races.append(race.run(case, setups, threads, args.rounds or 7, scores))
            report.print_race(races[-1], every_setup=args.every_setup)

    summaries = report.summarize(races)
    report.print_summary(summaries, len(cases))
    left_out = [*found.missing, *dict.fromkeys(text for one in races for text in one.failures)]
    for text in left_out:
        print(f"left out: {text}")
    if args.suite == "decoding":
        for threads in args.threads or [1, 2]:
            rate = bandwidth.measure(threads) / 1e9
            print(f"memory reads, {report.threads_label(threads)}: {rate:.1f} GB/s")
    chart.write(races, args.output / f"{args.suite}.svg")
    return {
        "versions": found.versions,
        "summary": [asdict(summary) for summary in summaries],
        "left_out": left_out,
        "races": [report.as_json(one) for one in races],
    }


def bench_tools(minmax: MinMax, args: argparse.Namespace) -> dict[str, object]:
    exports = [(model, harness.cached_export(model, args.work)) for model in args.models]
    return {"models": [tool_speed.measure(minmax, *pair, args.rounds or 3) for pair in exports]}


def main() -> None:
    args = parse_arguments()
    args.output.mkdir(parents=True, exist_ok=True)
    bench = bench_tools if args.suite == "tools" else bench_latency
    figures = bench(MinMax(args.bin.resolve()), args)
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    path = args.output / f"{args.suite}.json"
    path.write_text(json.dumps({"processor": next(iter(names), None), **figures}, indent=2) + "\n")
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
