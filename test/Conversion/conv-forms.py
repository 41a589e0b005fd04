# RUN: %python-test
"""Convolutions of other ranks and layouts, each with its weight scales on its own axis."""

import numpy as np

from support.checks import check_int8
from support.graph import Graph
from support.products import convolve, transposed_conv

SIZES = {"n": 2, "c": 5, "f": 7, "m": 3, "g": 2, "d": 5, "h": 7, "w": 9}
TAPS = {**SIZES, "d": 2, "h": 3, "w": 2}


def add(g: Graph, op: str, formula: str, strides: list[int], dilations: list[int]) -> None:
    image, kernel, result = formula.replace("->", ",").split(",")
    channels = [a for a in result if a in kernel and a not in "dhw"]
    gains = g.random.uniform(0.05, 1, [TAPS[a] if a in channels else 1 for a in kernel])
    weights = (g.random.normal(size=[TAPS[a] for a in kernel]) * gains).astype(np.float32)
    x, bias = g.sample(*(SIZES[a] for a in image)), g.weights(*(SIZES[a] for a in channels))
    g.output(f"{op} {formula}", convolve(g, op, formula, x, weights, strides, dilations, bias))


g = Graph(seed=1)
add(g, "conv_1d_ncw_fcw", "ncw,fcw->nfw", [2], [1])
add(g, "conv_1d_nwc_wcf", "nwc,wcf->nwf", [1], [3])
add(g, "depthwise_conv_1d_ncw_cw", "ncw,cw->ncw", [1], [2])
add(g, "depthwise_conv_1d_nwc_wcm", "nwc,wcm->nwcm", [2], [1])
add(g, "depthwise_conv_2d_nhwc_hwcm", "nhwc,hwcm->nhwcm", [2, 1], [1, 2])
add(g, "conv_2d_nhwc_fhwc", "nhwc,fhwc->nhwf", [1, 2], [2, 1])
add(g, "conv_2d_ngchw_fgchw", "ngchw,fgchw->ngfhw", [1, 1], [1, 1])
add(g, "generic", "hwcn,cfwh->fnwh", [2, 3], [1, 2])
add(g, "generic", "nchw,cmhw->ncmhw", [1, 1], [1, 1])
for stride, size, padding, extra in [(2, 3, 1, 1), (2, 2, 0, 0), (1, 3, 0, 0), (3, 4, 1, 0)]:
    weights = g.weights(6, 5, size, size).swapaxes(0, 1)
    y = transposed_conv(g, g.sample(2, 5, 3, 4), weights, g.weights(6), stride, padding, extra)
    g.output(f"transposed, stride {stride}, size {size}", y)
check_int8("planar", g, tosa=True)

g = Graph(seed=2)
add(g, "conv_3d_ncdhw_fcdhw", "ncdhw,fcdhw->nfdhw", [1, 2, 1], [2, 1, 1])
add(g, "conv_3d_ndhwc_dhwcf", "ndhwc,dhwcf->ndhwf", [2, 1, 2], [1, 1, 2])
add(g, "depthwise_conv_3d_ndhwc_dhwc", "ndhwc,dhwc->ndhwc", [1, 1, 1], [1, 1, 1])
check_int8("volumes", g, tosa=True)
