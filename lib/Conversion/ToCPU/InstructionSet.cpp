#include "InstructionSet.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {

static Expr emitPmaddwd(Expr sums, Expr lhs, Expr rhs) {
  ImplicitLocOpBuilder &b = sums.getBuilder();
  auto pairs = LLVM::CallIntrinsicOp::create(
      b, sums.getType(), b.getStringAttr("llvm.x86.avx2.pmadd.wd"),
      ValueRange{lhs, rhs});
  return sums + Expr(b, pairs.getResult(0));
}

static Expr emitPairwiseProducts(Expr sums, Expr lhs, Expr rhs) {
  ImplicitLocOpBuilder &b = sums.getBuilder();
  auto halves = vector::DeinterleaveOp::create(
      b, Value(lhs.to(b.getI32Type()) * rhs.to(b.getI32Type())));
  return sums + (Expr(b, halves.getRes1()) + Expr(b, halves.getRes2()));
}

static Expr emitFma(Expr sums, Expr lhs, Expr rhs) {
  return sums.emit<math::FmaOp>(lhs, rhs, sums);
}

static Expr emitMultiplyAdd(Expr sums, Expr lhs, Expr rhs) {
  return sums + lhs * rhs;
}

InstructionSet InstructionSet::withSeparateRounding() const {
  InstructionSet copy = *this;
  copy.floatDot = {1, 1, emitMultiplyAdd};
  return copy;
}

ArrayRef<InstructionSet> getInstructionSets() {
  static constexpr InstructionSet kSets[] = {
      {"avx2", "avx2,fma", 8, 16, true, {2, 1, emitPmaddwd}, {1, 0, emitFma}},
      {"generic",
       "",
       4,
       16,
       false,
       {2, 1, emitPairwiseProducts},
       {1, 1, emitMultiplyAdd}},
  };
  return kSets;
}

static bool runsOnHost(const InstructionSet &set) {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return set.features.empty() ||
         llvm::all_of(llvm::split(set.features, ','),
                      [&](StringRef feature) { return host.lookup(feature); });
}

const InstructionSet *findInstructionSet(StringRef name) {
  for (const InstructionSet &set : getInstructionSets())
    if (name == "host" ? runsOnHost(set) : name == set.name)
      return &set;
  return nullptr;
}

} // namespace mlir::minmax
