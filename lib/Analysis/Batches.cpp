#include "Batches.h"

#include "minmax/Execution/Progress.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <mutex>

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

size_t Batches::countWorkers() const {
  return std::min<size_t>(
      llvm::hardware_concurrency(threads).compute_thread_count(), size());
}

LogicalResult Batches::forEach(StringRef label, Visit visit) const {
  // A fault in the samples may strike every thread; say it once.
  bool hasReported = false;
  ScopedDiagnosticHandler firstOnly(context, [&](Diagnostic &) {
    return success(std::exchange(hasReported, true));
  });
  Progress progress(label, label.empty() ? 0 : static_cast<int64_t>(size()));
  std::mutex progressLock;
  std::atomic<size_t> next = 0;
  std::atomic<bool> hasFailed = false;
  auto work = [&](size_t worker) {
    for (size_t i = next++; i < size() && !hasFailed; i = next++) {
      FailureOr<Batch> batch = samples->read(numbers[i]);
      if (failed(batch) || failed(visit(worker, numbers[i], *batch)))
        hasFailed = true;
      std::scoped_lock lock(progressLock);
      progress.advance();
    }
  };
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(threads));
  for (size_t worker = 0; worker < countWorkers(); ++worker)
    pool.async(work, worker);
  pool.wait();
  return failure(hasFailed);
}

} // namespace mlir::minmax
