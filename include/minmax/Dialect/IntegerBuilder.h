// What an op of another dialect builds its integer form with.

#ifndef MINMAX_DIALECT_INTEGERBUILDER_H
#define MINMAX_DIALECT_INTEGERBUILDER_H

#include "minmax/Numerics/Uniform.h"

#include "mlir/IR/Builders.h"

namespace mlir::minmax {

/// Inserts before the op being lowered, whose activations, weight, bias and
/// result have quantized types. Codes and zero points are signed, whatever
/// those types store.
class IntegerBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  virtual ~IntegerBuilder() = default;

  /// A tensor of `i8`, or for a bias of `i32`. A step of the bias is one of the
  /// activation times one of the weight's row. A parameter is unchanged.
  virtual Value getCodes(Value operand) = 0;

  /// The quantization parameters of an activation, or of the result.
  virtual Uniform getGrid(Value value) const = 0;
  /// Those of each index of the weight's first axis.
  virtual std::vector<Uniform> getRowGrids(Value weight) const = 0;

  /// The codes of the result, from a tensor of `i32` in steps of `units`: one
  /// real number for all, or one for each index of the last axis. Null if there
  /// is another number of them, or one is negative or not finite.
  virtual Value rescale(Value sums, ArrayRef<double> units) = 0;

  /// The whole form of an op that only moves or picks values: the same op, on
  /// codes. Null unless its activations have the parameters of its result.
  virtual Value moveCodes() = 0;
};

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_INTEGERBUILDER_H
