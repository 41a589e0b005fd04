# RUN: %python-test
"""Weights and biases that arrive as arguments are quantized at run time, from their stats."""

from support.checks import check_near
from support.graph import Graph
from support.products import convolve, einsum

g = Graph(seed=1)
for op, formula, x, w, bias in [
    ("matmul", "mk,kn->mn", (5, 21), (21, 9), g.sample(9)),
    ("matmul*", "mk,nk->mn", (5, 21), (9, 21), g.weights(9)),
    ("batch_matmul*", "bmk,kn->bmn", (2, 5, 21), (21, 9), None),
]:
    g.output(formula, einsum(g, op, formula, g.sample(*x), g.sample(*w), bias))
g.output(
    "bias only", einsum(g, "matmul*", "mk,nk->mn", g.sample(5, 21), g.weights(9, 21), g.sample(9))
)

for op, formula, x, w, bias in [
    ("conv_2d_nchw_fchw", "nchw,fchw->nfhw", (2, 3, 7, 6), g.sample(5, 3, 3, 2), g.sample(5)),
    ("conv_2d_nhwc_hwcf", "nhwc,hwcf->nhwf", (2, 7, 6, 3), g.sample(3, 2, 3, 5), None),
    ("conv_2d_nchw_fchw", "nchw,fchw->nfhw", (2, 3, 7, 6), g.weights(5, 3, 3, 2), g.sample(5)),
    ("depthwise_conv_2d_nchw_chw", "nchw,chw->nchw", (2, 3, 7, 6), g.sample(3, 3, 2), g.weights(3)),
    ("conv_2d_ngchw_gfchw", "ngchw,gfchw->ngfhw", (1, 2, 3, 7, 6), g.sample(2, 4, 3, 3, 2), None),
]:
    images = g.pad(g.sample(*x), [0] * (len(x) - 2) + [1, 0], [0] * (len(x) - 2) + [1, 0])
    g.output(op, convolve(g, op, formula, images, w, [2, 1], [1, 2], bias))
check_near("arguments", g, 1.5, tosa=True)
