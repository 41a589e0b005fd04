// What planning and the kernel generators need to know of a processor.

#ifndef MINMAX_LIB_CPU_TARGETS_INSTRUCTIONSET_H
#define MINMAX_LIB_CPU_TARGETS_INSTRUCTIONSET_H

#include "Microkernel.h"

#include "llvm/TargetParser/Triple.h"

namespace mlir::minmax {

/// An instruction that looks each byte of a register up in a short table.
struct TableLookup {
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
  /// For each type of operand, the quickest microkernel that has one row and
  /// cannot saturate.
  const Microkernel &int8, &int16, &f32;
  /// Saturates four registers of i32 to one of i8. Null if LLVM does as well.
  Expr (*narrow)(Expr) = nullptr;
  std::optional<TableLookup> table = std::nullopt;
  /// Quicker microkernels for weights that `takeExcess` has lowered. The first
  /// is not unrolled.
  ArrayRef<Microkernel> saturating = {};
  /// A microkernel with several rows, and the operands of `int8`.
  const Microkernel *matrix = nullptr;

  bool hasFma() const { return &f32 == &kFma; }
  int64_t bytes() const { return 4 * lanes; }
  int64_t cacheBytes() const { return cacheKiB * 1024; }
  /// Elements that pointwise code takes at once: enough to fill a register with
  /// codes, if there are registers to spare.
  int64_t width() const { return lanes * registers / 8; }
  /// As LLVM takes them, such as "+avx2,+fma".
  std::string getFeatureString() const;
};

/// The table of each architecture, best first.
ArrayRef<InstructionSet> getX86InstructionSets();
ArrayRef<InstructionSet> getArmInstructionSets();

/// "host" names the best that runs here. Null after an error at `loc`.
const InstructionSet *findInstructionSet(StringRef name, Location loc);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_TARGETS_INSTRUCTIONSET_H
