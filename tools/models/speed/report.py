"""Turns races into tables and figures. A speed-up is the fastest peer's time over an engine's."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import harness
from speed.engines import ONNX_RUNTIME, OURS
from speed.race import Race


def speedup(race: Race, engine: str) -> float | None:
    """The median over the rounds, so that a slow minute falls on both sides of the ratio."""
    peers = [entry for entry in race.fastest.values() if entry.engine != OURS]
    if engine not in race.fastest or not peers:
        return None
    pairs = [zip(p.rounds_ms, race.fastest[engine].rounds_ms, strict=True) for p in peers]
    return min(statistics.median(theirs / its for theirs, its in rounds) for rounds in pairs)


def threads_label(threads: int) -> str:
    return f"{threads} thread{'s' * (threads > 1)}"


def print_race(race: Race, *, every_setup: bool) -> None:
    heading = f"{race.case}, {threads_label(race.threads)}"
    rows = [(heading, "set-up", "ms", "range", "speed-up", "SQNR dB", "best dB", "peak MB")]
    for entry in race.entries:
        fastest = entry is race.fastest[entry.engine]
        if not fastest and not every_setup:
            continue
        ratio = speedup(race, entry.engine) if fastest else None
        # The fastest set-up may be a poor sample of what its engine can do for accuracy.
        best_db = max(other.sqnr_db for other in race.entries if other.engine == entry.engine)
        rows.append(
            (
                entry.engine,
                entry.setup,
                f"{entry.ms:#.4g}",
                f"{min(entry.rounds_ms):#.4g} to {max(entry.rounds_ms):#.4g}",
                f"{ratio:.2f}" if ratio else "",
                f"{entry.sqnr_db:.1f}",
                f"{best_db:.1f}" if fastest else "",
                f"{entry.peak_bytes / 1e6:.1f}",
            )
        )
    harness.print_table(rows)


@dataclass(frozen=True)
class Summary:
    figure: str
    geometric_mean: float
    worst: float
    worst_case: str
    cases: int


def summarize(races: Sequence[Race]) -> list[Summary]:
    summaries = []

    def add(figure: str, ratios: dict[str, float], *, low_is_bad: bool) -> None:
        if ratios:
            case = (min if low_is_bad else max)(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            summaries.append(Summary(figure, mean, ratios[case], case, len(ratios)))

    for threads in sorted({race.threads for race in races}):
        chosen = [race for race in races if race.threads == threads]
        speedups = {race.case: ratio for race in chosen if (ratio := speedup(race, OURS))}
        add(f"speed-up over the fastest peer, {threads_label(threads)}", speedups, low_is_bad=True)
        memory = {
            race.case: race.fastest[OURS].peak_bytes / race.fastest[ONNX_RUNTIME].peak_bytes
            for race in chosen
            if {OURS, ONNX_RUNTIME} <= race.fastest.keys()
        }
        add(f"peak memory / {ONNX_RUNTIME}'s, {threads_label(threads)}", memory, low_is_bad=False)
    return summaries


def print_summary(summaries: Sequence[Summary], cases: int) -> None:
    rows = [(OURS, "geometric mean", "worst", "at", "cases")]
    for s in summaries:
        figures = f"{s.geometric_mean:.2f}", f"{s.worst:.2f}"
        rows.append((s.figure, *figures, s.worst_case, f"{s.cases} of {cases}"))
    harness.print_table(rows)


def as_json(race: Race) -> dict[str, object]:
    return {
        "case": race.case,
        "threads": race.threads,
        "fastest": {
            engine: {"setup": entry.setup, "ms": entry.ms, "speedup": speedup(race, engine)}
            for engine, entry in race.fastest.items()
        },
        "setups": [asdict(entry) for entry in race.entries],
    }
