// What the kernel generators need to know of a processor.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H
#define MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H

#include "Pointer.h"

#include "llvm/TargetParser/Triple.h"

namespace mlir::minmax {

inline int64_t roundUp(int64_t value, int64_t step) {
  return llvm::divideCeilSigned(value, step) * step;
}

/// One way to add products to a vector of 32-bit sums.
struct DotStep {
  /// Products per lane: 1 of f32, 2 of i16 or 4 of i8.
  int64_t depth;
  /// Registers that the step needs besides its operands.
  int64_t temporaries;
  /// `lhs` and `rhs` hold `depth` adjacent elements per lane of `sums`.
  Expr (*emit)(Expr sums, Expr lhs, Expr rhs);
  bool isLhsUnsigned = false;
  /// How many steps `emit` takes at once, with their operands end to end.
  int64_t chain = 1;
  /// Its time per product, as a share of that of the set's `codeDot`.
  double cost = 1;

  bool isFloat() const { return depth == 1; }
  bool takesBytes() const { return depth == 4; }
  Type getOperandType(Builder &b) const {
    return isFloat() ? Type(b.getF32Type()) : b.getIntegerType(32 / depth);
  }
  Type getSumType(Builder &b) const {
    return isFloat() ? Type(b.getF32Type()) : b.getI32Type();
  }
  /// Rounds a reduction's length up to whole steps.
  int64_t pad(int64_t length) const { return roundUp(length, depth * chain); }
  /// The operands of one step at `row`, repeated in every lane.
  Expr broadcast(Pointer row, int64_t lanes) const {
    Builder &b = row.address.getBuilder();
    return reinterpret(splat(row.as(getSumType(b)).load(), lanes),
                       getOperandType(b));
  }
};

/// An instruction that looks each byte of a register up in a short table.
struct TableStep {
  int64_t entries;
  /// Every index is below `entries`.
  Expr (*emit)(Expr table, Expr indices);
};

struct InstructionSet {
  StringLiteral name;
  /// Unknown if it suits any.
  llvm::Triple::ArchType architecture;
  /// The LLVM features that it needs, separated by commas.
  StringLiteral features;
  /// Of 32 bits, per register.
  int64_t lanes;
  int64_t registers;
  /// The most that a task should keep in cache: a share of a small L2.
  int64_t cacheKiB;
  bool hasFma;
  /// The quickest steps that cannot saturate: for codes, and for 16-bit values.
  DotStep codeDot, wordDot, floatDot;
  /// Saturates four registers of i32 to one of i8. Null if LLVM does as well.
  Expr (*narrow)(Expr) = nullptr;
  std::optional<TableStep> table = std::nullopt;
  /// Quicker steps for weights that `takeExcess` has lowered. The first has no
  /// chain.
  ArrayRef<DotStep> saturatingDots = {};
  /// Whether floats must come out as those of plain loops, to the bit.
  bool hasExactFloats = false;

  /// The same with exact floats, which rounds each product.
  InstructionSet withExactFloats() const;

  const DotStep &getDot(Type sum) const {
    return isa<FloatType>(sum) ? floatDot : codeDot;
  }
  int64_t bytes() const { return 4 * lanes; }
  int64_t cacheBytes() const { return cacheKiB * 1024; }
  /// Elements that pointwise code takes at once: enough to fill a register with
  /// codes, if there are registers to spare.
  int64_t width() const { return lanes * registers / 8; }
  /// As LLVM takes them, such as "+avx2,+fma".
  std::string getFeatureString() const;
};

/// All of them, best first.
ArrayRef<InstructionSet> getInstructionSets();

/// Null if there is none of that name. "host" names the best that runs here.
const InstructionSet *findInstructionSet(StringRef name);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_INSTRUCTIONSET_H
