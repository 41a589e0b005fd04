// Finds the ops between products that integers would round twice.

#ifndef MINMAX_LIB_QUANTIZE_FLOATREGIONS_H
#define MINMAX_LIB_QUANTIZE_FLOATREGIONS_H

#include "Survey.h"

namespace mlir::minmax {

/// Elementwise ops that pass tensors to each other form a region. It works on
/// codes if all of them lose next to nothing by that, and nothing reads or
/// gives it floats. Otherwise it takes the sums of the products before it, and
/// only its results are rounded.
class FloatRegions {
public:
  explicit FloatRegions(const Survey &survey);

  /// Whether `value` is computed as codes.
  bool hasCodes(Value value) const;
  /// Whether `value` is a float that gets rounded earlier, to be moved as
  /// codes.
  bool isMovedAsCodes(Value value) const {
    return movedAsCodes.contains(value.getDefiningOp());
  }
  bool isInteger(Operation *op) const;

  /// Leaves the attributes that make type assignment follow this.
  void mark() const;

private:
  bool isBoundary(Operation *op) const;
  bool passesCodes(QuantizableOpInterface op) const;
  bool staysOnCodes(Value value) const;
  void findFloats();
  void markAddend(AddOp add) const;

  const Survey &survey;
  DenseSet<Operation *> passing, movedAsCodes;
  DenseSet<Value> floats;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_FLOATREGIONS_H
