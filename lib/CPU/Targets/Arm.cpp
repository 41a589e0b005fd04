#include "InstructionSet.h"

namespace mlir::minmax {

static Expr emitSdot(Expr sums, Expr lhs, Expr rhs) {
  return callIntrinsic("aarch64.neon.sdot", sums.getType(), {sums, lhs, rhs});
}

/// Multiplies 2 rows of 8 bytes by 2 columns of 8.
static Expr emitSmmla(Expr sums, Expr lhs, Expr rhs) {
  return callIntrinsic("aarch64.neon.smmla", sums.getType(), {sums, lhs, rhs});
}

static Expr emitTbl(Expr table, Expr indices) {
  return callIntrinsic("aarch64.neon.tbl4", indices.getType(),
                       {slice(table, 0, 16), slice(table, 16, 16),
                        slice(table, 32, 16), slice(table, 48, 16), indices});
}

static constexpr Microkernel kSdot{
    .name = "sdot", .emit = emitSdot, .operands = Microkernel::I8, .depth = 4};
static constexpr Microkernel kSmmla{.name = "smmla",
                                    .emit = emitSmmla,
                                    .operands = Microkernel::I8,
                                    .rows = 2,
                                    .depth = 8};
static constexpr TableLookup kTbl{64, emitTbl};

ArrayRef<InstructionSet> getArmInstructionSets() {
  constexpr auto kArm = llvm::Triple::aarch64;
  static constexpr InstructionSet kSets[] = {
      {"neon-i8mm",
       kArm,
       "neon,dotprod,i8mm",
       4,
       32,
       160,
       kSdot,
       kPairwise,
       kFma,
       nullptr,
       kTbl,
       {},
       &kSmmla},
      {"neon-dot", kArm, "neon,dotprod", 4, 32, 160, kSdot, kPairwise, kFma,
       nullptr, kTbl},
  };
  return kSets;
}

} // namespace mlir::minmax
