// The innermost step of every matmul and convolution, and the layout that its
// operands need.

#ifndef MINMAX_LIB_CPU_TARGETS_MICROKERNEL_H
#define MINMAX_LIB_CPU_TARGETS_MICROKERNEL_H

#include "Pointer.h"

namespace mlir::minmax {

inline int64_t roundUp(int64_t value, int64_t step) {
  return llvm::divideCeilSigned(value, step) * step;
}

/// Adds the product of an M×K and a K×N matrix to one register of 32-bit
/// accumulators. M is `rows`, K is `depth`, and N is the register's lanes over
/// M. A dot-product instruction has one row; a matrix instruction has more.
struct Microkernel {
  enum Operands : uint8_t { F32, I16, I8, U8ByI8 };

  StringLiteral name;
  /// `lhs` is from `loadLhs`, and `rhs` holds N columns of K elements.
  Expr (*emit)(Expr accumulators, Expr lhs, Expr rhs);
  Operands operands;
  int64_t rows = 1, depth = 1;
  /// Registers that it needs besides its operands.
  int64_t temporaries = 0;
  /// How many steps `emit` takes at once, with their operands end to end.
  int64_t unroll = 1;
  /// Its time per product, relative to the instruction set's `int8`.
  double cost = 1;

  bool isFloat() const { return operands == F32; }
  bool takesBytes() const { return operands == I8 || isLhsUnsigned(); }
  bool isLhsUnsigned() const { return operands == U8ByI8; }
  int64_t getOperandBytes() const {
    return isFloat() ? 4 : takesBytes() ? 1 : 2;
  }
  Type getOperandType(Builder &b) const {
    return isFloat() ? Type(b.getF32Type())
                     : b.getIntegerType(8 * getOperandBytes());
  }
  Type getAccumulatorType(Builder &b) const {
    return isFloat() ? Type(b.getF32Type()) : b.getI32Type();
  }
  /// Rounds a reduction's length up to whole steps.
  int64_t pad(int64_t length) const { return roundUp(length, depth * unroll); }

  /// K elements of each of M rows, repeated to fill a register.
  Expr loadLhs(ArrayRef<Pointer> starts, int64_t lanes) const;

  /// Appends a panel of the right operand, as [step][column][depth]. Of its
  /// `columns`, `count` are real; `column(i)` points to `length` elements.
  template <typename T, typename Column>
  void packRhs(std::vector<T> &packed, int64_t columns, int64_t count,
               int64_t length, Column column) const {
    size_t start = packed.size();
    packed.resize(start + pad(length) * columns);
    for (int64_t i = 0; i < std::min(count, columns); ++i) {
      const auto *from = column(i);
      T *step = &packed[start + i * depth];
      for (int64_t k = 0; k < length; step += columns * depth)
        for (int64_t j = 0; j < depth && k < length; ++j)
          step[j] = static_cast<T>(from[k++]);
    }
  }

  /// Between M registers that each hold one row of accumulators, and M that
  /// each hold an M×N block. The rearrangement is its own inverse.
  Exprs swapRowsAndBlocks(ArrayRef<Expr> registers) const;
};

/// Those that any processor has. `kMultiplyAdd` rounds each product, as plain
/// loops do.
extern const Microkernel kPairwise, kFma, kMultiplyAdd;

/// Calls the LLVM intrinsic `llvm.<name>`.
Expr callIntrinsic(const Twine &name, Type type, ArrayRef<Expr> operands);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_TARGETS_MICROKERNEL_H
