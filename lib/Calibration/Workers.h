// Shares runs of a model out among threads.

#ifndef MINMAX_LIB_CALIBRATION_WORKERS_H
#define MINMAX_LIB_CALIBRATION_WORKERS_H

#include "minmax/IO/Progress.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/ThreadPool.h"

namespace mlir::minmax {

/// Adjacent layers that share one run of the model.
struct LayerGroup {
  size_t first = 0, end = 0;

  size_t size() const { return end - first; }
  bool contains(size_t layer) const { return first <= layer && layer < end; }
};

/// Each worker has a number, so that it can keep its own memory for the model.
class Workers {
public:
  /// With a `label`, it shows progress through `tasks` in all.
  Workers(size_t count, StringRef label, size_t tasks);

  /// Stops at the first failure.
  LogicalResult
  forEach(size_t tasks,
          function_ref<LogicalResult(size_t worker, size_t task)> run);

  /// Measures the harm that each of `layers` does, in at most `runs` calls of
  /// `measure`. If they are too few, neighbours share a run, and half of the
  /// runs then bisect the groups that did most harm.
  LogicalResult measureInGroups(
      size_t layers, size_t runs,
      function_ref<FailureOr<double>(size_t worker, LayerGroup)> measure);

private:
  size_t count;
  llvm::DefaultThreadPool pool;
  Progress progress;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CALIBRATION_WORKERS_H
