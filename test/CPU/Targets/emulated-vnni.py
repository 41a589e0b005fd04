# REQUIRES: avx2
# RUN: %python-test
"""The VNNI kernels give NumPy's integers, with each instruction rewritten for AVX2.

This covers their unsigned layouts and the sparse product on a machine that cannot run them.
"""

import re

from support import integer_cases as cases
from support import tools
from support.integers import Module
from support.reference import Window

CALL = re.compile(r'llvm.call_intrinsic "llvm.x86.avx512.([\w.]+)"(\(.*?\)) : (\(.*\) -> \S+)')


def shuffle(result: str, left: str, right: str, lanes: range, kind: str) -> str:
    return f"{result} = vector.shuffle {left}, {right} {list(lanes)} : {kind}, {kind}"


def dot_product(name: str, types: list[tuple[int, int]]) -> list[str]:
    (lanes, _), (count, bits) = types[:2]
    sums, wide, depth = f"vector<{lanes}xi32>", f"vector<{count}xi32>", count // lanes
    lines = [
        f"%x = arith.ext{'u' if 'busd' in name else 's'}i %a1 : vector<{count}xi{bits}> to {wide}",
        f"%y = arith.extsi %a2 : vector<{count}xi{bits}> to {wide}",
        f"%p = arith.muli %x, %y : {wide}",
    ]
    total = "%a0"
    for i in range(depth):
        lines.append(shuffle(f"%t{i}", "%p", "%p", range(i, count, depth), wide))
        lines.append(f"%s{i} = arith.addi {total}, %t{i} : {sums}")
        total = f"%s{i}"
    return [*lines, f"return {total} : {sums}"]


def in_halves(name: str, types: list[tuple[int, int]]) -> list[str]:
    """For instructions that work within 128 bits."""
    (count, bits), _, (out, out_bits) = types
    whole, half = f"vector<{count}xi{bits}>", f"vector<{count // 2}xi{bits}>"
    part, lines = f"vector<{out // 2}xi{out_bits}>", []
    for h in range(2):
        lanes = range(h * count // 2, (h + 1) * count // 2)
        lines += [shuffle(f"%h{h}{i}", f"%a{i}", f"%a{i}", lanes, whole) for i in range(2)]
        lines.append(
            f'%r{h} = llvm.call_intrinsic "llvm.x86.avx2.{name.removesuffix(".512")}"'
            f"(%h{h}0, %h{h}1) : ({half}, {half}) -> {part}"
        )
    lines.append(shuffle("%r", "%r0", "%r1", range(out), part))
    return [*lines, f"return %r : vector<{out}xi{out_bits}>"]


def rewrite_for_avx2(text: str) -> str:
    functions = []
    for name, signature in {call[1]: call[3] for call in CALL.finditer(text)}.items():
        types = [(int(n), int(bits)) for n, bits in re.findall(r"<(\d+)xi(\d+)>", signature)]
        *inputs, result = (f"vector<{n}xi{bits}>" for n, bits in types)
        arguments = ", ".join(f"%a{i}: {kind}" for i, kind in enumerate(inputs))
        body = "\n".join((dot_product if name.startswith("vpdp") else in_halves)(name, types))
        head = f"func.func private @{name}({arguments}) -> {result} attributes {{kernel}}"
        functions.append(f"{head} {{\n{body}\n}}\n")
    text = CALL.sub(r"func.call @\1\2 : \3", text)
    text = re.sub(r", target_features = #llvm.target_features<.*?>", "", text)
    text = re.sub(r'minmax.features = ".*?"', 'minmax.features = "+avx2,+fma"', text)
    return text.replace("  func.func", "".join(functions) + "  func.func", 1)


for seed, isa in enumerate(["avx-vnni", "avx512-vnni"]):
    m = cases.every_kernel(Module(seed), dynamic=seed == 0)
    codes = m.codes(2, 4, 6, 256)
    codes[0][m.random.random(codes[0].shape) > 0.1] = -128
    window = Window((3, 2), (2, 2), (1, 2), (1, 0), (0, 1))
    x = m.copy(m.input(codes, [0]))
    m.output("sparse", m.conv(x, m.codes(256, 3, 2, 256), m.codes(256) * 99.0, window, -128))
    model = tools.write("m.mlir", m.text())
    plans = tools.plan_kernels(model, isa)
    assert "unsigned_results" in plans and (" sparse, " in plans) == (isa == "avx512-vnni")

    kernels = tools.call("minmax-opt", model, f"--minmax-to-kernels=isa={isa}").stdout
    emulated = tools.write("emulated.mlir", rewrite_for_avx2(kernels))
    inputs = [argument.values for argument in m.arguments]
    m.expect(isa, tools.run(emulated, inputs, len(m.results), ["--isa=avx2", "--threads=3"]))
