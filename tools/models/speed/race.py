"""Times every set-up of every engine on one case, in turns, and keeps each engine's fastest."""

import contextlib
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from speed.case import Case
from speed.setup import Setup, Unavailable
from speed.worker import Worker
from tasks import sqnr_db

TURN_SECONDS = 0.1
TRIAL_ROUNDS = 2
# After the trial, a set-up goes on if it is within this factor of its engine's best.
CONTENDER = 1.2


@dataclass
class Entry:
    engine: str
    setup: str
    # The median of each turn.
    rounds_ms: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    sqnr_db: float = math.nan

    @property
    def ms(self) -> float:
        return statistics.median(self.rounds_ms)


@dataclass
class Race:
    case: str
    threads: int
    fastest: dict[str, Entry] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @contextlib.contextmanager
    def noting_failure(self, engine: str, setup: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as reason:
            self.failures.append(f"{self.case}: {engine}, {setup}: {reason}")


class Runner:
    def __init__(self, entry: Entry, worker: Worker, case: Case, threads: int) -> None:
        self.entry, self.worker = entry, worker
        self.arguments = case.inputs()[0]
        self.seconds = worker.warm_up(self.arguments, threads)

    def take_turn(self) -> None:
        times, _ = self.worker.call(self.arguments, math.ceil(TURN_SECONDS / self.seconds))
        self.seconds = float(np.median(times))
        self.entry.rounds_ms.append(1000 * self.seconds)
        self.entry.peak_bytes = self.worker.peak_bytes()

    def score(self, case: Case) -> float:
        outputs = [self.worker.call(arguments, 1)[1] for arguments in case.inputs()]
        return sqnr_db(np.concatenate(case.reference()), np.concatenate(outputs))


def contenders(runners: Sequence[Runner]) -> list[Runner]:
    """Judged by the best turn, since noise only ever adds time."""
    best = [min(runner.entry.rounds_ms) for runner in runners]
    return [r for r, ms in zip(runners, best, strict=True) if ms <= CONTENDER * min(best)]


def run(
    case: Case,
    engines: Mapping[str, Sequence[Setup]],
    threads: int,
    rounds: int,
    scores: dict[tuple[str, str], float],
) -> Race:
    """`scores` keeps SQNRs between the races of a case, so that only winners are scored again."""
    race = Race(case.name, threads)
    running: dict[str, list[Runner]] = {}

    def play(count: int) -> None:
        for _ in range(count):
            for runners in running.values():
                for runner in runners:
                    runner.take_turn()

    with contextlib.ExitStack() as workers:
        for engine, setups in engines.items():
            for setup in setups:
                with race.noting_failure(engine, setup.name):
                    worker = Worker(setup.command(threads), case)
                    workers.callback(worker.close)
                    runner = Runner(Entry(engine, setup.name), worker, case, threads)
                    running.setdefault(engine, []).append(runner)
        started = [runner for runners in running.values() for runner in runners]

        play(TRIAL_ROUNDS)
        for engine, runners in running.items():
            running[engine] = contenders(runners)
            for runner in running[engine]:
                runner.entry.rounds_ms.clear()
        play(rounds)

        for engine, runners in running.items():
            race.fastest[engine] = min((r.entry for r in runners), key=lambda entry: entry.ms)
        for runner in started:
            entry = runner.entry
            key = entry.engine, entry.setup
            if entry is race.fastest[entry.engine] or key not in scores:
                scores[key] = runner.score(case)
            entry.sqnr_db = scores[key]
            race.entries.append(entry)
    return race
