# RUN: %python-test
"""Stats files and recipes mean the same however an editor saved them."""

import json
from pathlib import Path

from support import tools

NAME = "слой 1/全连接"
matmul = (Path(__file__).parents[1] / "Inputs" / "matmul.mlir").read_text()
model = Path("m.mlir")
model.write_text(matmul.replace(">\n  return", f'> loc("{NAME}")\n  return'), "utf-8")


def quantize(option: str, data: bytes) -> str:
    Path("my file").write_bytes(data)
    return tools.call("minmax-opt", model, f"--quantize-minmax={option}={{my file}}").stdout


plain = tools.call("minmax-opt", model, "--quantize-minmax").stdout
recipe = {"version": 1, "rules": [{"name": NAME, "weight-type": "i4"}]}
for option, text in [
    ("recipe", json.dumps(recipe, indent=1, ensure_ascii=False)),
    ("recipe", json.dumps(recipe, indent=1)),
    ("stats-file", json.dumps({NAME: [-5, 7]}, indent=1, ensure_ascii=False)),
    ("stats-file", f"TRT-8601-MinMaxCalibration\n{NAME}: 3c96d93c\n"),
    ("stats-file", f"# name threshold min max\n{NAME} 7 -5 7\n"),
]:
    expected = quantize(option, text.encode())
    assert expected != plain, text
    untidy = ("\n" + text).replace("\n", " \r\n\r\n")
    for encoding in ["utf-8-sig", "utf-16"]:
        assert quantize(option, untidy.encode(encoding)) == expected, (text, encoding)

for option, text, pattern in [
    ("stats-file", '// ranges\n{"x": [0, 1]}', "no comment or other text before a JSON object"),
    ("recipe", '{"version": "1", "rules": []}', "without quotes"),
]:
    tools.write("bad", text)
    tools.expect_error(pattern, "minmax-opt", model, f"--quantize-minmax={option}=bad", "-o")

for option in ["recipe", "stats-file"]:
    for data, pattern in [
        (b'{\n"a": "caf\xe9"}', "2:0: error: expected UTF-8"),
        (b'{"a":\n' + b"[" * 1_000_000, "2:0: error: expected JSON nested at most 100 deep"),
    ]:
        Path("bad").write_bytes(data)
        tools.expect_error(pattern, "minmax-opt", model, f"--quantize-minmax={option}=bad", "-o")
