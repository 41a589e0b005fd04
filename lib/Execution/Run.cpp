#include "minmax/Execution/Run.h"

#include "minmax/Execution/Files.h"
#include "minmax/Execution/Progress.h"

#include "mlir/IR/Builders.h"

namespace mlir::minmax {

static void dropFiller(Tensor &result, const Batch &batch) {
  if (batch.real == batch.size || result.shape.empty() ||
      result.shape[0] != batch.size)
    return;
  result.bytes.resize(result.bytes.size() / batch.size * batch.real);
  result.shape[0] = batch.real;
}

FailureOr<SmallVector<Tensor>>
runAll(const Model &model, const Samples &samples, Location function) {
  SmallVector<Tensor> joined;
  Progress progress("running", samples.countBatches());
  for (int64_t number = 0; number < samples.countBatches(); ++number) {
    FailureOr<Batch> batch = samples.read(number);
    if (failed(batch))
      return failure();
    for (auto [index, result] : llvm::enumerate(model.call(batch->arguments))) {
      dropFiller(result, *batch);
      if (result.shape.empty() && samples.countBatches() > 1)
        result.shape = {1};
      if (number == 0) {
        joined.push_back(std::move(result));
        continue;
      }
      if (ArrayRef(result.shape).drop_front() !=
          ArrayRef(joined[index].shape).drop_front())
        return emitError(function)
               << "cannot join the batches of result " << index
               << ": their shapes differ after the first axis";
      joined[index].shape[0] += result.shape[0];
      llvm::append_range(joined[index].bytes, result.bytes);
    }
    progress.advance();
  }
  return joined;
}

double measureLatency(const Model &model, const Batch &batch, unsigned count,
                      Profile &profile) {
  std::vector<double> times;
  Progress progress("timing", count);
  for (unsigned i = 0; i < count; ++i) {
    auto start = std::chrono::steady_clock::now();
    profile.startCall();
    model.call(batch.arguments);
    profile.finishCall();
    times.push_back(std::chrono::duration<double, std::milli>(
                        std::chrono::steady_clock::now() - start)
                        .count());
    progress.advance();
  }
  return getMedian(std::move(times));
}

template <typename T>
static ArrayRef<T> view(const Tensor &tensor) {
  return {reinterpret_cast<const T *>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(T)};
}

FailureOr<double> measureAccuracy(Tensor scores, const NpyFile &labels) {
  Builder b(scores.element.getContext());
  int64_t count = labels.getType().getNumElements();
  FailureOr<Tensor> stored = labels.read(0, count);
  if (failed(stored))
    return failure();
  auto scoresType = RankedTensorType::get(scores.shape, scores.element);
  std::optional<Tensor> classes =
      convertElements(std::move(*stored), b.getI64Type());
  std::optional<Tensor> reals =
      convertElements(std::move(scores), b.getF32Type());
  if (!classes || !reals || count == 0 || scoresType.getRank() < 2 ||
      scoresType.getDimSize(0) != count)
    return emitFileError(b.getContext(), labels.getPath())
           << "expected one integer label per row of float scores, but got "
           << labels.getType() << " for " << scoresType;

  int64_t width = scoresType.getNumElements() / count, correct = 0;
  for (auto [index, label] : llvm::enumerate(view<int64_t>(*classes))) {
    ArrayRef<float> row = view<float>(*reals).slice(index * width, width);
    correct += llvm::max_element(row) - row.begin() == label ? 1 : 0;
  }
  return static_cast<double>(correct) / static_cast<double>(count);
}

} // namespace mlir::minmax
