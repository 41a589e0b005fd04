# RUN: %python-test
"""Every way to spell a matmul, by a constant and by an activation."""

import numpy as np

from support.checks import check_int8, check_near
from support.graph import Graph
from support.products import einsum

SIZES = {"b": 3, "h": 2, "m": 9, "n": 19, "k": 21, "j": 4}


def weights(g: Graph, axes: str, channels: str) -> np.ndarray:
    gains = g.random.uniform(0.05, 1, [SIZES[a] if a in channels else 1 for a in axes])
    return (g.random.normal(size=[SIZES[a] for a in axes]) * gains).astype(np.float32)


def add(g: Graph, op: str, formula: str, constant: int | None = None) -> None:
    *operands, result = formula.replace("->", ",").split(",")
    x, y = (
        weights(g, axes, result) if index == constant else g.sample(*(SIZES[a] for a in axes))
        for index, axes in enumerate(operands)
    )
    g.output(f"{op} {formula}, constant {constant}", einsum(g, op, formula, x, y))


g = Graph(seed=1)
add(g, "matmul*", "mk,nk->mn", 1)
add(g, "matmul*", "km,kn->mn", 1)
add(g, "matmul", "mk,kn->mn", 0)
add(g, "matvec", "mk,k->m", 0)
add(g, "matvec", "mk,k->m", 1)
add(g, "vecmat", "k,kn->n", 1)
add(g, "batch_matmul*", "bmk,kn->bmn", 1)
add(g, "contract*", "bmk,nk->bnm", 1)
add(g, "generic", "kbm,nk->mbn", 1)
add(g, "generic", "bjk,knj->bn", 1)
add(g, "generic", "bmk,khn->bhmn", 1)
add(g, "batch_reduce_matmul", "bmk,bkn->mn", 1)
check_int8("constants", g, tosa=True)

g = Graph(seed=2)
add(g, "matmul*", "km,nk->mn")
add(g, "matvec", "mk,k->m")
add(g, "dot", "k,k->")
add(g, "batch_matvec", "bmk,bk->bm")
add(g, "batch_vecmat", "bk,bkn->bn")
add(g, "batch_matmul*", "bmk,bnk->bmn")
add(g, "contract*", "bmhk,bnhk->bhmn")
add(g, "generic", "bhmk,bkn->bhmn")
add(g, "mmt4d", "bhmj,nhkj->bnmk")
x = g.sample(9, 21)
g.output("by itself", einsum(g, "generic", "mk,nk->mn", x, x))
check_int8("activations", g, tosa=True)

# The model above gives each batch its own scales, which a constant need not get here.
g = Graph(seed=3)
add(g, "batch_matmul", "bmk,bkn->bmn", 1)
add(g, "batch_matmul", "bmk,bkn->bmn", 0)
check_near("batched-constants", g, 3, tosa=True)
