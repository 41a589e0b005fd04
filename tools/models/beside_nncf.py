"""Gives `minmax tune` and NNCF the same samples and goal, and compares what they do."""

import json
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import harness
from catalog import Model
from harness import Row
from layout import Array, Export
from product import Command, CommandFailed, MinMax
from speed import minmax_setups, openvino_setups, race, report, suites
from speed.case import Case
from speed.engines import OURS
from speed.setup import Setup

MAX_DROP_POINTS = 0.5
SEARCH_TIME_SHARE = 0.5
ROUNDS = 7


@dataclass(frozen=True)
class Problem:
    model: Model
    case: Case
    # The first half of the evaluation samples, and their labels.
    tuning: list[Path]
    labels: Path
    time_limit: int


@dataclass(frozen=True)
class Solution:
    wall: float
    cpu: float
    # On all the evaluation samples.
    outputs: Array
    setups: list[Setup]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def solve_with_nncf(problem: Problem, *, reuse: bool) -> Solution | None:
    """None if it hits the time limit."""
    export = problem.case.export
    folder = problem.case.folder(f"nncf-search-{openvino_setups.VERSION}")
    model, times, log = (folder / f"tuned.{suffix}" for suffix in ("xml", "json", "log"))
    if not (reuse and times.exists()):
        times.unlink(missing_ok=True)
        command: Command = [sys.executable, Path(__file__).with_name("nncf_search.py"), export.onnx]
        command += ["--calibration", *export.inputs("calibration"), "--tuning", *problem.tuning]
        command += ["--labels", problem.labels, f"--max-drop={MAX_DROP_POINTS}", "-o", model]
        command += ["--transformer"] if problem.model.transformer else []
        try:
            with log.open("w") as file:
                subprocess.run(command, stdout=file, timeout=problem.time_limit, check=True)
        except subprocess.TimeoutExpired:
            return None
        except subprocess.CalledProcessError as error:
            raise CommandFailed(f"error: status {error.returncode} from NNCF; see {log}") from error
    return Solution(
        **json.loads(times.read_text()),
        outputs=openvino_setups.outputs(model, export),
        setups=openvino_setups.precisions(problem.case, "tuned", lambda: model),
    )


def solve_with_minmax(problem: Problem, minmax: MinMax, scratch: Path) -> tuple[Solution, float]:
    """Also its share of int8 multiply-adds."""
    export = problem.case.export
    calibrated, recipe = scratch / "calibrated.mlirbc", scratch / "recipe.json"
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    minmax.calibrate(export.mlir, export.inputs("calibration"), calibrated, "--distributions")
    goal: Command = ["--labels", problem.labels, f"--max-drop={MAX_DROP_POINTS}"]
    minmax.tune(calibrated, problem.tuning, recipe, *goal, f"--time-budget={problem.time_limit}")
    wall, cpu = time.perf_counter() - wall, children_cpu_seconds() - cpu

    options, quantized = f"recipe={{{recipe}}}", scratch / "tuned.mlirbc"
    minmax.quantize(calibrated, f"target=quant {options}", quantized)
    outputs = minmax.run(quantized, export.inputs("evaluation"), scratch / "tuned.npy")
    share = harness.int8_share(minmax, export, calibrated, options)
    build = partial(shutil.copy, quantized)
    setup = minmax_setups.compiled(problem.case, minmax, "tuned", scratch, build)
    return Solution(wall, cpu, outputs, [setup]), share


def drops(export: Export, outputs: Array) -> list[float]:
    """The points of accuracy lost against PyTorch, on each half of the evaluation samples."""
    labels = np.load(export.labels)
    before, after = (logits.argmax(-1) == labels for logits in (np.load(export.reference), outputs))
    halves = np.split(before.astype(int) - after, [len(labels) // 2])
    return [100 * int(lost.sum()) / len(lost) for lost in halves]


def compare_latency(case: Case, ours: Solution, theirs: Solution | None) -> Row:
    engines = {OURS: ours.setups} | ({"NNCF": theirs.setups} if theirs else {})
    result = race.run(case, engines, 1, ROUNDS, {})
    for failure in result.failures:
        print(f"left out: {failure}", file=sys.stderr)
    cells = {engine: f"{best.ms:#.3g} ms, {best.setup}" for engine, best in result.fastest.items()}
    passed = (report.speedup(result, OURS) or 0) >= 1 if theirs else None
    return Row("latency, one thread", cells.get(OURS, "none"), cells.get("NNCF", "none"), passed)


def check(
    minmax: MinMax, model: Model, export: Export, scratch: Path, time_limit: int, *, reuse: bool
) -> Iterator[Row]:
    labels = np.load(export.labels)
    half = len(labels) // 2
    np.save(scratch / "labels.npy", labels[:half])
    case = Case(model.name, export, suites.kind_of(model))
    tuning = harness.first_samples(export, half, scratch)
    problem = Problem(model, case, tuning, scratch / "labels.npy", time_limit)
    yield Row("accuracy in float", model.task.score(export, np.load(export.reference)), "", None)

    theirs = solve_with_nncf(problem, reuse=reuse)
    ours, share = solve_with_minmax(problem, minmax, scratch)
    yield Row(
        "search",
        f"{ours.wall:.1f} s",
        f"{theirs.wall:.1f} s" if theirs else f"stopped after {time_limit} s",
        ours.wall <= SEARCH_TIME_SHARE * (theirs.wall if theirs else time_limit),
    )
    yield Row("its CPU time", f"{ours.cpu:.1f} s", f"{theirs.cpu:.1f} s" if theirs else "", None)
    seen, unseen = drops(export, ours.outputs)
    against = [f"{drop:.2f}" for drop in drops(export, theirs.outputs)] if theirs else ["", ""]
    yield Row(
        f"points lost on {half:,} tuning samples",
        f"{seen:.2f}",
        against[0],
        seen <= MAX_DROP_POINTS,
    )
    yield Row(f"on {len(labels) - half:,} untouched samples", f"{unseen:.2f}", against[1], None)
    yield Row("int8 multiply-adds", f"{share:.1%}", "", None)
    yield compare_latency(case, ours, theirs)
