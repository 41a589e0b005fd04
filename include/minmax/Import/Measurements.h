// What calibration saw, and the JSON file that holds it. docs/stats.md defines
// the format.

#ifndef MINMAX_IMPORT_MEASUREMENTS_H
#define MINMAX_IMPORT_MEASUREMENTS_H

#include "minmax/IO/InputFile.h"
#include "minmax/Import/ModuleStats.h"
#include "minmax/Numerics/Observer.h"

#include <map>

namespace mlir::minmax {

/// Holds raw observations and draws no conclusion from them, so that those of
/// shards join into exactly those of one run.
struct Measurements {
  struct KeyOrder {
    bool operator()(StringRef lhs, StringRef rhs) const {
      return lhs.compare_numeric(rhs) < 0;
    }
  };

  /// The model's `fingerprint`.
  std::string model;
  /// 0 in a file that has no moments of channels or sensitivities.
  int64_t samples = 0;
  /// By `ModelKeys`: the tensors that were watched, and whether each region
  /// that the entry can reach ran.
  std::map<std::string, TensorObserver, KeyOrder> tensors;
  std::map<std::string, bool, KeyOrder> regions;

  /// Adds to what is known of a tensor.
  void record(const std::string &key, const TensorObserver &seen) {
    tensors[key].merge(seen);
  }

  /// Whether `json` claims to be a file of ours.
  static bool isFormatOf(const llvm::json::Object &json);
  static FailureOr<Measurements> parse(const llvm::json::Object &json,
                                       const TextFile &file);
  /// Reads and joins the files of one model.
  static FailureOr<Measurements> merge(ArrayRef<std::string> paths,
                                       MLIRContext *context);
  void write(raw_ostream &os) const;

  /// Replaces the ranges of the functions that ran; `module` must be the model
  /// that was measured. Reports NaNs, and regions that never ran. A tensor that
  /// was only ever NaN is an error, unless more shards are to come.
  LogicalResult apply(ModuleOp module, RangeMap &ranges,
                      bool isShard = false) const;
};

} // namespace mlir::minmax

#endif // MINMAX_IMPORT_MEASUREMENTS_H
