// The decisions about one kernel, as `minmax.kernel` holds them.

#ifndef MINMAX_LIB_CPU_PLAN_KERNELPLAN_H
#define MINMAX_LIB_CPU_PLAN_KERNELPLAN_H

#include "Fusion.h"
#include "Layer.h"
#include "TileShape.h"

namespace mlir::minmax {

struct KernelPlan {
  Algorithm algorithm;
  const InstructionSet &isa;
  /// It means nothing unless the kernel `hasProducts`.
  TileShape tile{isa.f32, isa.lanes, 1, 1};
  /// The rows of one task: of the output, or for Winograd of patches.
  int64_t band = 1;
  std::array<int64_t, 2> patch = {};
  bool isSparse = false;

  bool hasProducts() const {
    return !llvm::is_contained({Algorithm::Pointwise, Algorithm::Rows,
                                Algorithm::Pool, Algorithm::Transpose},
                               algorithm);
  }

  void writeTo(KernelOp op) const;
  /// Refuses a plan that no generator can carry out for these stages.
  static FailureOr<KernelPlan> read(KernelOp op, const Stages &stages);
};

/// The algorithm that always serves `stages`.
Algorithm getBasicAlgorithm(const Stages &stages);

/// Adds `set` to what the module needs of a processor.
void recordTarget(ModuleOp module, const InstructionSet &set);

/// Fails unless the body is just what `fuse` puts into one kernel.
FailureOr<Stages> readStages(KernelOp op);

/// `result` and the reshapes of it, if only kernels read them and they are
/// codes. They may then lie in memory in any form. Otherwise empty.
SmallVector<Value> findPrivateViews(Value result);

/// Whether a task of a direct kernel can skip the zeros of its input. It takes
/// `kSparsePanels` panels and `kSparseChunk` channels at once.
bool allowsSparse(const Layer &layer, const TileShape &tile);
inline constexpr int64_t kSparsePanels = 2, kSparseChunk = 256;

/// Whether Winograd's method applies at all, on this instruction set.
bool allowsWinograd(const InstructionSet &isa, const Layer &layer);
/// F(`outputs`, 3) without fractions multiplies the results by this.
inline int64_t getWinogradGain(int64_t outputs) {
  return outputs == 2 ? 2 : 24;
}
/// The gain of a patch is 2 to this power, times an odd number.
int getWinogradShift(std::array<int64_t, 2> patch);
/// Whether sums in these intervals can be recovered from 32 bits after that
/// gain.
bool isWinogradExact(std::array<int64_t, 2> patch, ArrayRef<Interval> sums);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_KERNELPLAN_H
