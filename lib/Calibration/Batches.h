// Shares batches out among threads.

#ifndef MINMAX_LIB_CALIBRATION_BATCHES_H
#define MINMAX_LIB_CALIBRATION_BATCHES_H

#include "minmax/IO/Samples.h"

namespace mlir::minmax {

/// Some of the batches of a set of samples.
class Batches {
public:
  /// All of them. With 0 `threads`, each core gets one.
  Batches(const Samples &samples, unsigned threads, MLIRContext *context);

  /// Every `step`th, from the one at `first` on.
  Batches takeEvery(size_t step, size_t first = 0) const;
  Batches take(ArrayRef<int64_t> chosen) const;
  /// At most `count`, evenly spread.
  Batches takeSpread(size_t count) const;

  const Samples &getSamples() const { return *samples; }
  ArrayRef<int64_t> getNumbers() const { return numbers; }
  size_t size() const { return numbers.size(); }
  int64_t countSamples() const;
  /// Samples are numbered from 0 through all files.
  int64_t getFirstSample(int64_t batch) const { return (*starts)[batch]; }
  int64_t countSamples(int64_t batch) const {
    return getFirstSample(batch + 1) - getFirstSample(batch);
  }
  /// Such as "sample 3 of x.npy".
  std::string describeSample(int64_t sample) const;

  size_t countThreads() const;
  size_t countWorkers() const { return std::min(countThreads(), size()); }
  using Visit =
      function_ref<LogicalResult(size_t worker, int64_t number, const Batch &)>;
  /// Stops at the first failure. Shows progress if there is a `label`.
  LogicalResult forEach(StringRef label, Visit visit) const;

private:
  const Samples *samples;
  unsigned threads;
  MLIRContext *context;
  std::vector<int64_t> numbers;
  std::shared_ptr<std::vector<int64_t>> starts;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CALIBRATION_BATCHES_H
