#include "minmax/Execution/Labels.h"

#include "minmax/Execution/Npy.h"
#include "minmax/Import/InputFile.h"

namespace mlir::minmax {

template <typename T>
static std::vector<T> getElements(Tensor tensor, Type element) {
  std::optional<Tensor> converted = convertElements(std::move(tensor), element);
  if (!converted)
    return {};
  const auto *first = reinterpret_cast<const T *>(converted->bytes.data());
  return ArrayRef(first, converted->bytes.size() / sizeof(T));
}

std::vector<float> getFloats(Tensor tensor) {
  Type element = Float32Type::get(tensor.element.getContext());
  return getElements<float>(std::move(tensor), element);
}

std::vector<int64_t> pickClasses(ArrayRef<float> scores, size_t width) {
  std::vector<int64_t> classes;
  for (; !scores.empty(); scores = scores.drop_front(width))
    classes.push_back(llvm::max_element(scores.take_front(width)) -
                      scores.begin());
  return classes;
}

FailureOr<Labels> Labels::open(StringRef path, MLIRContext *context) {
  FailureOr<NpyFile> file = NpyFile::open(path, context);
  if (failed(file))
    return failure();
  FailureOr<Tensor> stored = file->read(0, file->getType().getNumElements());
  if (failed(stored))
    return failure();
  Labels labels;
  labels.path = path;
  labels.type = file->getType();
  labels.classes =
      getElements<int64_t>(std::move(*stored), IntegerType::get(context, 64));
  if (labels.classes.empty())
    return labels.emitError();
  return labels;
}

InFlightDiagnostic Labels::emitError() const {
  return emitFileError(type.getContext(), path)
         << "expected one integer label per row of float scores, but got "
         << type;
}

FailureOr<int64_t> Labels::countCorrect(const Tensor &scores, int64_t first,
                                        int64_t count) const {
  std::vector<float> reals = getFloats(scores);
  ArrayRef<int64_t> row = scores.shape;
  int64_t rows = 1;
  for (; rows < count && !row.empty(); row = row.drop_front())
    rows *= row.front();
  if (reals.empty() || rows != count || row.empty())
    return emitError() << " for "
                       << RankedTensorType::get(scores.shape, scores.element);
  int64_t width = countElements(row), correct = 0;
  for (auto [picked, label] : llvm::zip_equal(
           pickClasses(reals, width), ArrayRef(classes).slice(first, count))) {
    if (label < 0 || label >= width)
      return emitFileError(type.getContext(), path)
             << "expected labels from 0 to " << width - 1 << ", but got "
             << label;
    correct += picked == label ? 1 : 0;
  }
  return correct;
}

} // namespace mlir::minmax
