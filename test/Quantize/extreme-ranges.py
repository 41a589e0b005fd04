# RUN: %python-test
"""A huge value must not set the scale of the small ones beside it."""

import numpy as np

from support import paths, tools
from support.function import Value
from support.graph import Graph

g = Graph(stats=False)
f = g.function


def reduce(value: Value, op: str, start: float) -> Value:
    out = f.fill((1,), start)
    operands = f"ins({value.name} : {value.type}) outs({out.name} : {out.type})"
    return Value(f.emit(f"linalg.reduce {{ arith.{op} }} {operands} dimensions = [1]"), (1,))


def softmax(x: Value) -> Value:
    body = "%d = arith.subf %a, %b : f32\n    %r = math.exp %d : f32"
    e = f.pointwise(x.shape, [(x, [0, 1]), (reduce(x, "maximumf", -np.inf), [0])], body, None)
    body = "%r = arith.divf %a, %b : f32"
    return f.pointwise(x.shape, [(e, [0, 1]), (reduce(e, "addf", 0), [0])], body, None)


results, answers = [], {}
for mask in [-1e4, -3.4e38, -np.inf]:
    for kind in ["constant", "argument"]:
        scores = g.matmul(g.input([[1, 2, 3]]), g.input(np.eye(3))).value
        masks = np.array([[0, 0, mask]])
        with np.errstate(over="ignore"):
            other = f.constant(masks) if kind == "constant" else g.input(masks, (0, 1)).value
        body = "%r = arith.addf %a, %b : f32"
        results.append(
            softmax(f.pointwise((1, 3), [(scores, [0, 1]), (other, [0, 1])], body, None))
        )
        answers[f"{kind} mask of {mask}"] = [0.269, 0.731, 0]

boxes, scores = (g.linear(g.input([v]), np.eye(2)).value for v in ([0, 510], [0.1, 0.9]))
head = f"tensor.concat dim(1) {boxes.name}, {scores.name}"
results.append(f.op((1, 4), f"{head} : ({boxes.type}, {scores.type}) ->"))
answers["concat of boxes and scores"] = [0, 510, 0.1, 0.9]

model = tools.calibrate(tools.write("extreme.mlir", f.text(results)), g.inputs)
actuals = paths.run_everywhere(model, g.inputs, list(answers))
for (name, answer), actual in zip(answers.items(), actuals, strict=True):
    np.testing.assert_allclose(actual.ravel(), answer, rtol=0, atol=0.01, err_msg=name)
