// Questions about modules and ops that several stages ask.

#ifndef MINMAX_DIALECT_QUERIES_H
#define MINMAX_DIALECT_QUERIES_H

#include "minmax/Numerics/Cost.h"
#include "mlir/IR/Operation.h"

namespace mlir::minmax {

/// Whether `root`, or an op under it, satisfies `predicate`.
bool containsOp(Operation *root, function_ref<bool(Operation *)> predicate);

/// Whether `root` is the output of the pipeline, or computes quantized or int8
/// tensors. Floats there must round as written, or the targets could differ.
bool isQuantizedModel(Operation *root);

bool isTosa(Operation *op);

/// Whether `op` is a TOSA convolution or matmul.
bool isTosaContraction(Operation *op);

/// Whether `op` is a function that is marked as a kernel.
bool isKernel(Operation *op);

/// Whether `op`, which may be null, is a clamp at 0 with no upper bound.
bool isRelu(Operation *op);

/// Of a convolution, linear layer or matmul, with a guess for each dynamic
/// size.
LayerSize measureProduct(Operation *product);

/// The name in `loc`, or else its line, or else nothing.
std::string describePlace(Location loc);

/// `message`, then the place in brackets, unless it ends with one already.
std::string withPlace(const Twine &message, Location loc);

/// Such as "argument 1 'mask'", given the locations of all the arguments.
std::string describeArgument(unsigned index, ArrayRef<Location> places);
std::string describeArgument(BlockArgument argument);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_QUERIES_H
