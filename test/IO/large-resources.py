# RUN: %python-test
"""Large resources have their own reader, which must agree with MLIR's on good and bad text."""

import subprocess

import numpy as np

from support import tools

random = np.random.default_rng(0)
sizes = {"small": 5, "odd.size": 40_001, "chunks": 700_003}
blobs = {key: random.bytes(size).hex() for key, size in sizes.items()}
constants = "".join(
    f"%c{size} = arith.constant dense_resource<{key}> : tensor<{size}xi8>\n"
    for key, size in sizes.items()
)
entries = ",\n".join(f'      {key}: "0x04000000{data}"' for key, data in blobs.items())
good = (
    f"{constants}\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"
)
last = blobs["chunks"]

for name, text in {
    "lower case": good,
    "upper case": good.replace(last, last.upper()),
    **{f"the digit {bad}": good.replace(last, last[:-9] + bad + last[-8:]) for bad in "/:@G`g"},
    "half a byte": good.replace(last, last[1:]),
    "bad alignment": good.replace("0x04000000" + last, "0x03000000" + last),
    "wide alignment": good.replace("0x04000000" + last, "0x80000000" + last),
    "a key twice": good.replace(f'{last}"', f'{last}",\n      chunks: "0x0400000001"'),
    "a key twice, once behind another": good.replace(
        f'{last}"', f'{last}",\n      more: "0x0400000001", chunks: "0x0400000001"'
    ),
    "a space after a key": good.replace("chunks: ", "chunks : "),
    "a tab before a key": good.replace("  chunks: ", "\tchunks: "),
    "an unused key": good.replace("dense_resource<chunks>", "dense<0>"),
    "another layout": good.replace("\n    }", "}"),
    "cut off": good[:-1000],
    "a fault before": good.replace("arith.constant", "arith.unknown"),
}.items():
    model = tools.write("m.mlir", text)
    ours, stock = (
        subprocess.run([tool, model], capture_output=True, check=False)
        for tool in ("minmax-opt", "mlir-opt")
    )
    assert (ours.returncode, ours.stdout) == (stock.returncode, stock.stdout), name
    assert ours.stderr.split(b"\n")[0] == stock.stderr.split(b"\n")[0], name

# `minmax` reads them the same way.
tensor = f"tensor<{sizes['chunks']}xi8>"
body = f"func.func @f() -> {tensor} {{\n{constants}return %c{sizes['chunks']} : {tensor}\n}}\n"
(result,) = tools.run(tools.write("m.mlir", good.replace(constants, body)), [])
assert result.tobytes().hex() == last
