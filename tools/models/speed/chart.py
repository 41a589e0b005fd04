"""Draws each engine's speed against the fastest peer's, with a panel per number of threads."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from speed.engines import OURS, PEERS
from speed.race import Race
from speed.report import speedup, threads_label

COLOURS = dict(zip([OURS, *PEERS], ["#0072b2", "#e69f00", "#009e73", "#999999"], strict=True))


def write(races: Sequence[Race], path: Path) -> None:
    counts = sorted({race.threads for race in races})
    cases = list(dict.fromkeys(race.case for race in races))
    figure = Figure(figsize=(9, 1.2 + 0.75 * len(cases)), layout="constrained")
    (panels,) = figure.subplots(1, len(counts), sharex=True, sharey=True, squeeze=False)
    height = 0.84 / len(COLOURS)
    legend = {}
    for panel, threads in zip(panels, counts, strict=True):
        for race in (race for race in races if race.threads == threads):
            for slot, (engine, colour) in enumerate(COLOURS.items()):
                if ratio := speedup(race, engine):
                    row = cases.index(race.case) + height * (slot - (len(COLOURS) - 1) / 2)
                    legend[engine] = bar = panel.barh(row, ratio, height, color=colour)
                    panel.bar_label(bar, [f"{race.fastest[engine].ms:.3g} ms"], padding=3, size=8)
        panel.axvline(1, color="#cccccc", linewidth=0.8, zorder=0)
        panel.set(title=threads_label(threads), xlabel="speed / the fastest peer's", xmargin=0.2)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(cases)), cases)
    panels[0].invert_yaxis()
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=4, frameon=False)
    # Text as text and fixed ids keep the file small, and its diffs too.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})
