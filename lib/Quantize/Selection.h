// Decides which ops are quantized, and why the others are not.

#ifndef MINMAX_LIB_QUANTIZE_SELECTION_H
#define MINMAX_LIB_QUANTIZE_SELECTION_H

#include "Ranges.h"

#include "minmax/Numerics/Scheme.h"

namespace mlir::minmax {

/// Whether `op` only moves values, and they would be rounded alike on both
/// sides.
bool commutesWithRounding(QuantizableOpInterface op, const Ranges &ranges);

class Selection {
public:
  Selection(ArrayRef<QuantizableOpInterface> candidates, const Ranges &ranges,
            bool integerNorms);

  /// Whether `op` takes codes from its neighbours, and may give them codes.
  bool contains(Operation *op) const { return selected.contains(op); }
  /// The contractions whose scheme keeps floats around them.
  ArrayRef<QuantizableOpInterface> getFloatToFloat() const {
    return floatToFloat;
  }

  /// Whether every user of the op's result computes in float.
  bool feedsOnlyFloatOps(Operation *op) const;

  /// Warns of each matmul and convolution under `root` that stays in float.
  /// With `strict` they are errors. Other ops that cannot be quantized get one
  /// remark per kind and reason, if users can mend that or if it `explains`.
  LogicalResult report(Operation *root, bool strict, bool explains) const;

  /// Marks each op under `root` that stays in float with the reason.
  void explain(Operation *root) const;

private:
  /// Why `op` cannot be quantized, if so, and whether that costs much time.
  std::pair<StringRef, bool> findHindrance(Operation *op) const;
  /// Fails if a stats file was given in vain. Removes its mark.
  LogicalResult checkStatsFile(Operation *root) const;
  void considerFloatToFloat(QuantizableOpInterface op, const Ranges &ranges,
                            const Scheme &scheme);

  DenseSet<Operation *> selected;
  SmallVector<QuantizableOpInterface> floatToFloat;
  DenseMap<Operation *, StringRef> obstacles;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_SELECTION_H
