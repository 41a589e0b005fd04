# REQUIRES: browser
# RUN: %python-test %S/Inputs/visit.js
"""In a real browser, a report of 1,000 layers draws, sorts and filters, and names stay text."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from support import tools
from support.perceptron import Perceptron, compare, find_worst

DEPTH, WIDTH, PLANTED = 1000, 8, 700
HOSTILE = [
    "<img src=x onerror='window.injected=1'>",
    '</pre></script><script>window.injected=1</script><i>"',
    "{{title}} &amp; \\ 層 " + "long" * 60,
]

random = np.random.default_rng(0)
# Each layer is close to a permutation, so that the signal lives through all of them.
weights = [
    (random.permutation(np.eye(WIDTH)) + random.normal(0, 0.005, (WIDTH, WIDTH))).astype(np.float32)
    for _ in range(DEPTH)
]
net = Perceptron(weights, [*HOSTILE, *(f"dense{index}" for index in range(len(HOSTILE), DEPTH))])
x = random.uniform(0, 1, (16, WIDTH)).astype(np.float32)
model = tools.calibrate(net.write("<i>.mlir", 8), [x], ["--stats-file=stats.json"])
stats = json.loads(Path("stats.json").read_text())
stats["tensors"][[key for key in stats["tensors"] if "generic" in key][PLANTED]]["max"] *= 50
tools.write("stats.json", json.dumps(stats))
report = compare(
    model, [x], "--quantize=plain-minmax stats-file=stats.json", "--report=report.html"
)
assert find_worst(report)["name"] == net.names[PLANTED]

page = Path("report.html").read_text()
assert not re.search(r"https?:|\bsrc=[\"']|<link|@import", page)
visit = tools.write("visit.html", f"{page}<script>{Path(sys.argv[1]).read_text()}</script>")
flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
flags += ["--user-data-dir=profile", "--window-size=1400,1000", "--dump-dom"]
dom = tools.call("chromium", *flags, visit.resolve().as_uri()).stdout
seen = json.loads(unquote(re.search(r"seen:(%7B\S*):", dom)[1]))

ranked = sorted(report["layers"], key=lambda layer: layer["rank"])
assert seen["first"] == net.names[PLANTED]
assert seen["byRank"] == [layer["name"] for layer in ranked]
assert seen["byPlace"] == net.names
assert seen["byFallingStd"] == sorted(seen["byFallingStd"], reverse=True)
assert seen["bars"] == DEPTH and seen["channels"] == WIDTH
assert 0.01 < seen["valuesInRange"] < 0.03
assert seen["clickedInChart"] == net.names[5]
assert seen["filtered"] == [seen["clickedInTable"]] == HOSTILE[:1]
assert (seen["injected"], seen["requests"], seen["overflows"]) == (0, 0, False)
