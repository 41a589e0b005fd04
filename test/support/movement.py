"""Ops that join tensors or pick from them, for a `Graph`."""

from collections.abc import Sequence

import numpy as np

from support import reference
from support.graph import Graph, Tensor, moved, range_of


def concat(g: Graph, parts: Sequence[Tensor], axis: int) -> Tensor:
    f, real = g.function, np.concatenate([x.real for x in parts], axis)
    names, types = ", ".join(x.value.name for x in parts), ", ".join(x.value.type for x in parts)
    head = f"tensor.concat dim({axis}) {names} {f.attributes(range_of(real))}"
    unrounded = np.concatenate([x.unrounded for x in parts], axis)
    return Tensor(f.op(g.shape(real), f"{head} : ({types}) ->"), real, unrounded, range_of(real))


def extract(g: Graph, x: Tensor, *index: slice | int) -> Tensor:
    """`x[index]`, with an entry for every axis."""
    f, shape = g.function, g.shape(x.real[index])
    spans = [
        range(*entry.indices(size)) if isinstance(entry, slice) else range(entry, entry + 1)
        for entry, size in zip(index, x.real.shape, strict=True)
    ]
    sizes = f.list_sizes(g.shape(np.empty([len(span) for span in spans])))
    place = f"{[span.start for span in spans]} [{sizes}] {[span.step for span in spans]}"
    value = f.op(shape, f"tensor.extract_slice {x.value.name}{place} : {x.value.type} to")
    return moved(x, value, lambda v: v[index])


def embedding(g: Graph, table: np.ndarray, indices: np.ndarray) -> Tensor:
    """As torch-mlir spells it. `indices` become an argument."""
    f, real, element = g.function, table[indices].astype(np.float64), f"i{indices.itemsize * 8}"
    g.inputs.append(indices)
    argument, rows = f.argument(g.shape(indices), None, element), f.constant(table)
    count = f.emit(f"arith.constant {len(table)} : index")
    zero = f.emit(f"arith.constant 0 : {element}")
    lines = [
        f"%row = arith.index_cast %a : {element} to index",
        f"%column = linalg.index {indices.ndim} : index",
        f"%below = arith.cmpi slt, %row, {count} : index",
        'cf.assert %below, "index must be smaller than dim size"',
        f"%above = arith.cmpi sge, %a, {zero} : {element}",
        'cf.assert %above, "index must be larger or equal to 0"',
        f"%r = tensor.extract {rows.name}[%row, %column] : {rows.type}",
    ]
    ins = [(argument, range(indices.ndim))]
    value = f.pointwise(g.shape(real), ins, "\n    ".join(lines), range_of(real))
    return Tensor(value, real, reference.snap_weights(table)[indices], range_of(real))


def resize(g: Graph, x: Tensor, factor: float) -> Tensor:
    """Nearest neighbour on NCHW, as torch-mlir spells it."""
    f, sizes = g.function, x.real.shape[2:]
    rows, columns = ((np.arange(int(n * factor)) / factor).astype(int) for n in sizes)

    def move(images: np.ndarray) -> np.ndarray:
        return images[:, :, rows][..., columns]

    lines = [f"%i{axis} = linalg.index {axis} : index" for axis in range(4)]
    for n, size in enumerate(sizes, 2):
        lines += [
            f"%whole{n} = arith.index_cast %i{n} : index to i64",
            f"%real{n} = arith.sitofp %whole{n} : i64 to f32",
            f"%scaled{n} = arith.divf %real{n}, {f.scalar(factor)} : f32",
            f"%floor{n} = math.floor %scaled{n} : f32",
            f"%inside{n} = arith.minimumf %floor{n}, {f.scalar(size - 1)} : f32",
            f"%source{n} = arith.fptosi %inside{n} : f32 to i64",
            f"%j{n} = arith.index_cast %source{n} : i64 to index",
        ]
    lines += [f"%r = tensor.extract {x.value.name}[%i0, %i1, %j2, %j3] : {x.value.type}"]
    return moved(x, f.pointwise(g.shape(move(x.real)), [], "\n    ".join(lines), None), move)
