# RUN: %python-test
"""Code keeps to its instruction set, and a compile that fails leaves no file."""

import os
import platform
import re
from pathlib import Path

from support import c, tools
from support.graph import Graph

g = Graph(seed=7)
g.output("y", g.linear(g.sample(16, 64), g.weights(64, 64)))
model = tools.quantize(tools.write("m.mlir", g.text()), "quant")
inputs = tools.save_inputs(model, g.inputs)


def disassemble(isa: str) -> str:
    return tools.call("llvm-objdump", "-d", c.compile_model(model, "m.o", f"--isa={isa}")).stdout


def expect_failure(pattern: str, source: Path, output: str, *flags: str) -> None:
    before = {path: path.is_dir() or path.read_bytes() for path in Path().iterdir()}
    message = tools.call("minmax", "compile", source, "-o", output, *flags, status=1).stderr
    assert re.search(pattern, message), message
    assert before == {path: path.is_dir() or path.read_bytes() for path in Path().iterdir()}


assert re.search(r"\bsdot\b", disassemble("neon-dot"))
assert '_CPU_FEATURES "+neon,+dotprod"' in Path("m.h").read_text()
assert "%zmm" in disassemble("avx512-vnni")
code = disassemble("avx2")
assert "vpmaddwd" in code and not re.search(r"zmm|%k\d|%[xy]mm(1[6-9]|[23]\d)|vpdp", code)
assert not re.search(r"[yz]mm|\tv[a-z]+\t", disassemble("generic"))

foreign = "--isa=neon-dot" if platform.machine() == "x86_64" else "--isa=avx2"
tools.expect_error("cannot run code", "minmax", "run", model, *inputs, foreign, "--output")
expect_failure("write a .o file", model, "m.so", foreign)

# No processor has both of these.
lowered = tools.quantize(Path("m.mlir"), "cpu", "isa=avx2").read_text()
for features, pattern in [("+xop,+avx512f", "cannot run code"), ("+a*/", "not a feature")]:
    edited = tools.write("edited.mlir", lowered.replace('"+avx2,+fma"', f'"{features}"'))
    tools.expect_error(pattern, "minmax", "run", edited, *inputs, "--output")

expect_failure("ends in .so or .o", model, "m.txt")
expect_failure("unknown instruction set", model, "m.o", "--isa=mmx")
reserved = tools.write("reserved.mlir", model.read_text().replace("@forward", "@minmax.run"))
expect_failure("reserved.mlir:.*are reserved", reserved, "m.o")
expect_failure("cannot write", model, "absent/m.o")
Path("taken.h").mkdir()
expect_failure("cannot write", model, "taken.o")
for linker, pattern in [("false", "could not link"), ("absent", "no C compiler 'absent'")]:
    os.environ["CC"] = linker
    expect_failure(pattern, model, "m.so")
