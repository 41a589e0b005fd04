# RUN: %python-test
"""minmax-opt does what users of mlir-opt expect."""

import re
import subprocess
from pathlib import Path

import numpy as np

from support import cases, tools
from support.graph import Graph

TARGETS = ["quant", "linalg", "tosa", "cpu"]
images = np.random.default_rng(0).uniform(-1, 2, (1, 3, 11, 9))
text = cases.residual_network(Graph(resources=True), images).text()
model = tools.write("m.mlir", text)


def pipe(source: bytes, *flags: str) -> bytes:
    done = subprocess.run(["minmax-opt", *flags], input=source, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[:2000]
    return done.stdout


# Neither the number of threads nor a second run changes a byte.
outputs = {}
for options in [
    *(f"target={target}" for target in TARGETS),
    "target=quant dynamic",
    "target=linalg activation-type=none weight-type=i4",
    "target=cpu dynamic",
    "target=linalg float",
]:
    flag = f"--quantize-minmax={options}"
    once = outputs[options] = pipe(text.encode(), flag)
    assert pipe(text.encode(), flag, "--mlir-disable-threading") == once, options
    assert pipe(once, flag) == once, options

# Quantized types can still be lowered; nothing else can change its target.
lowered = Path("lowered.mlir")
lowered.write_bytes(pipe(outputs["target=quant"], "--quantize-minmax=target=linalg"))
assert "minmax." not in lowered.read_text()
direct = tools.quantize(model, "linalg")
np.testing.assert_array_equal(*(tools.run(path, [images])[0] for path in (lowered, direct)))
tools.expect_error(
    "already the output of target=linalg",
    "minmax-opt",
    direct,
    "--quantize-minmax=target=tosa",
    "-o",
)

bytecode = pipe(pipe(text.encode(), "--emit-bytecode"), "--quantize-minmax", "--emit-bytecode")
assert bytecode.startswith(b"ML\xefR") and pipe(bytecode) == outputs["target=linalg"]

dump = tools.call("minmax-opt", model, "--quantize-minmax", "--dump-pass-pipeline").stderr
pipeline = dump[dump.index("builtin.module(") :]
assert pipe(text.encode(), f"--pass-pipeline={pipeline}") == outputs["target=linalg"]

dump = tools.call("minmax-opt", model, "--quantize-minmax", "--mlir-print-ir-after-all").stderr
for name in ["pin-stats", "raise", "assign-types", "make-integer", "to-linalg"]:
    assert re.search(rf"IR Dump After \w+ \(minmax-{name}\)", dump), name

matmul = (Path(__file__).parents[1] / "Inputs" / "matmul.mlir").read_text()
stripped = re.sub(r"{minmax.stats = {.*?}}", "", matmul)
bare = "// expected-error @below {{no 'minmax.stats'}}\nmodule {\n" + stripped + "}\n"
chunks = "// -----\n".join([matmul, bare, matmul]).encode()
printed = pipe(chunks, "--quantize-minmax", "--split-input-file", "--verify-diagnostics")
assert printed.count(b"func.func @forward") == 2

# A layer keeps its name, and no op is left without a place.
named = matmul.replace("-> tensor<1x2xf32>\n  return", '-> tensor<1x2xf32> loc("fc")\n  return')
for target, op in zip(TARGETS, ["minmax.linear", "linalg.", "tosa.", "llvm.call"], strict=True):
    flags = [
        f"--quantize-minmax=target={target}",
        "--mlir-print-debuginfo",
        "--mlir-print-local-scope",
    ]
    printed = pipe(named.encode(), *flags).decode()
    assert re.search(rf'{op}.*loc\("fc"', printed), target
    assert target == "cpu" or "loc(unknown)" not in printed, target

assert re.match(r"minmax \d+\.\d+", tools.call("minmax-opt", "--version").stdout)
usage = tools.call("minmax-opt", "--help").stdout
options = re.search(r"^ {6}--quantize-minmax .*\n((?: {8}--.*\n| +=.*\n)+)", usage, re.MULTILINE)[1]
assert "--weight-type" in options and all(re.search(r" - +\w", o) for o in options.splitlines())
