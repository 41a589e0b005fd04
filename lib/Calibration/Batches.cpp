#include "Batches.h"

#include "Workers.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

Batches::Batches(const Samples &samples, unsigned threads, MLIRContext *context)
    : samples(&samples), threads(threads), context(context),
      starts(std::make_shared<std::vector<int64_t>>(1)) {
  for (int64_t number = 0; number < samples.countBatches(); ++number) {
    numbers.push_back(number);
    starts->push_back(starts->back() + samples.getOrigin(number).count);
  }
}

Batches Batches::take(ArrayRef<int64_t> chosen) const {
  Batches taken = *this;
  taken.numbers = chosen;
  return taken;
}

Batches Batches::takeEvery(size_t step, size_t first) const {
  Batches taken = take({});
  for (size_t i = first; i < size(); i += step)
    taken.numbers.push_back(numbers[i]);
  return taken;
}

Batches Batches::takeSpread(size_t count) const {
  Batches taken = *this;
  taken.numbers.resize(std::min(count, size()));
  for (auto [i, number] : llvm::enumerate(taken.numbers))
    number = numbers[i * size() / taken.size()];
  return taken;
}

int64_t Batches::countSamples() const {
  int64_t count = 0;
  for (int64_t number : numbers)
    count += countSamples(number);
  return count;
}

std::string Batches::describeSample(int64_t sample) const {
  int64_t batch = llvm::upper_bound(*starts, sample) - starts->begin() - 1;
  Samples::Origin origin = samples->getOrigin(batch);
  return llvm::formatv("sample {0} of {1}",
                       origin.first + sample - getFirstSample(batch),
                       origin.path);
}

size_t Batches::countThreads() const {
  return llvm::hardware_concurrency(threads).compute_thread_count();
}

LogicalResult Batches::forEach(StringRef label, Visit visit) const {
  // A fault in the samples may strike every thread; say it once.
  bool hasReported = false;
  ScopedDiagnosticHandler firstOnly(context, [&](Diagnostic &) {
    return success(std::exchange(hasReported, true));
  });
  return Workers(countWorkers(), label, size())
      .forEach(size(), [&](size_t worker, size_t i) {
        FailureOr<Batch> batch = samples->read(numbers[i]);
        return failed(batch) ? failure() : visit(worker, numbers[i], *batch);
      });
}

} // namespace mlir::minmax
