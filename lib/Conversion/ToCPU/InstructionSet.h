// What the kernel generators need to know of a processor.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H
#define MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H

#include "minmax/Dialect/Emitter.h"

namespace mlir::minmax {

/// One way to add products to a vector of 32-bit sums.
struct DotStep {
  /// Products per lane.
  int64_t depth;
  /// Registers that the step needs besides its operands.
  int64_t temporaries;
  /// `lhs` and `rhs` hold `depth` adjacent elements per lane of `sums`.
  Expr (*emit)(Expr sums, Expr lhs, Expr rhs);
};

struct InstructionSet {
  StringLiteral name;
  /// The LLVM features that it needs, separated by commas.
  StringLiteral features;
  /// Of 32 bits, per register.
  int64_t lanes;
  int64_t registers;
  bool hasFma;
  /// On i16 operands, which cannot saturate.
  DotStep integerDot;
  DotStep floatDot;

  /// The same, but rounding each float product, as plain loops do.
  InstructionSet withSeparateRounding() const;

  const DotStep &getDot(Type sum) const {
    return isa<FloatType>(sum) ? floatDot : integerDot;
  }
};

/// All of them, best first.
ArrayRef<InstructionSet> getInstructionSets();

/// Null if there is none of that name. "host" names the best that runs here.
const InstructionSet *findInstructionSet(StringRef name);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H
