# RUN: %python-test %root
"""Each example in the reference of ops is valid IR."""

import re
import sys
from pathlib import Path

from support import tools

page = (Path(sys.argv[1]) / "docs/reference/ops.md").read_text()
examples = re.findall(r"```mlir\n(%.*?)```", page, re.DOTALL)
functions = []
for number, example in enumerate(examples):
    text = example.replace("-128, ...", ", ".join(["0"] * 256))
    arguments = {}
    for names, types in re.findall(
        r"= minmax\.\w+ (%\w+(?:, %\w+)*).*? : \(?(tensor.*?>)(?:\) ->|\n)", text, re.DOTALL
    ):
        arguments |= zip(re.findall(r"%\w+", names), re.split(r", (?=tensor)", types), strict=True)
    signature = ", ".join(
        f"{name}: {kind}" for name, kind in arguments.items() if f"{name} =" not in text
    )
    functions.append(f"func.func @example{number}({signature}) {{\n{text}return\n}}\n")
parsed = tools.call("minmax-opt", tools.write("examples.mlir", "".join(functions))).stdout
assert set(re.findall(r"^### `(minmax\.\w+)`", page, re.MULTILINE)) == set(
    re.findall(r"minmax\.\w+", parsed)
)
