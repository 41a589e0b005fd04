// Measures how much noise in each product's inputs changes the model's results.

#ifndef MINMAX_LIB_CALIBRATION_SENSITIVITYPROBES_H
#define MINMAX_LIB_CALIBRATION_SENSITIVITYPROBES_H

#include "Batches.h"
#include "minmax/Execution/Executable.h"
#include "minmax/Numerics/Observer.h"

namespace mlir::minmax {

class SensitivityProbes {
public:
  explicit SensitivityProbes(ModuleOp module);
  /// The model must be compiled with this. It changes nothing outside
  /// `measure`.
  static std::pair<StringRef, void *> getCallback();

  /// Routes the inputs of a matmul or convolution through the callback.
  void add(Operation *product, size_t observer);

  /// Runs the sample with the lowest hash, which any split into shards agrees
  /// on. If there are more products than `runs`, neighbours share a run.
  LogicalResult measure(const Executable &model, const Batches &batches,
                        std::optional<unsigned> runs,
                        MutableArrayRef<TensorObserver> observers) const;

private:
  func::FuncOp callee;
  /// The observer of each product.
  std::vector<size_t> places;
  double multiplyAdds = 1;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CALIBRATION_SENSITIVITYPROBES_H
