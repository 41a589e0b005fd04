#include "minmax/IO/Labels.h"

#include "minmax/IO/InputFile.h"

#include "mlir/IR/Builders.h"

namespace mlir::minmax {

std::vector<int64_t> pickClasses(ArrayRef<float> scores, size_t width) {
  std::vector<int64_t> classes;
  for (; !scores.empty(); scores = scores.drop_front(width))
    classes.push_back(llvm::max_element(scores.take_front(width)) -
                      scores.begin());
  return classes;
}

ArrayRef<int64_t> trimToClasses(ArrayRef<int64_t> shape) {
  while (shape.size() > 2 && shape.back() == 1)
    shape = shape.drop_back();
  return shape;
}

/// Empty unless each element is a whole number.
static std::vector<int64_t> getWholeNumbers(Tensor tensor) {
  Builder b(tensor.element.getContext());
  if (!isa<FloatType>(tensor.element))
    return getElements<int64_t>(std::move(tensor), b.getI64Type());
  std::vector<int64_t> numbers;
  for (double real : getElements<double>(std::move(tensor), b.getF64Type())) {
    if (real != std::trunc(real) || std::abs(real) >= 0x1p63)
      return {};
    numbers.push_back(static_cast<int64_t>(real));
  }
  return numbers;
}

/// Empty unless each run of `width` has one 1, and else zeros.
static std::vector<int64_t> findOnes(ArrayRef<int64_t> numbers, int64_t width) {
  std::vector<int64_t> places;
  for (; !numbers.empty(); numbers = numbers.drop_front(width)) {
    ArrayRef<int64_t> row = numbers.take_front(width);
    places.push_back(llvm::find(row, 1) - row.begin());
    if (places.back() == width || llvm::count(row, 0) != width - 1)
      return {};
  }
  return places;
}

FailureOr<Labels> Labels::open(const SampleArray &array, ShapedType scores) {
  StringRef path = array.getName();
  FailureOr<Tensor> stored = array.read(0, array.getType().getNumElements());
  if (failed(stored))
    return failure();
  Labels labels;
  labels.path = path;
  labels.type = array.getType();
  labels.classes = getWholeNumbers(std::move(*stored));
  if (labels.classes.empty())
    return emitFileError(scores.getContext(), path)
           << "expected labels that are whole numbers or one-hot rows, but "
           << labels.type << " holds "
           << (labels.type.getNumElements() == 0 ? "none" : "other values");
  if (!isa<FloatType>(scores.getElementType()))
    return emitFileError(scores.getContext(), path)
           << "expected one integer label per row of float scores, but the "
              "first result is "
           << scores;

  // The labels of tokens may be 0 and 1 too, but lack the axis of classes.
  ArrayRef<int64_t> own = trimToClasses(labels.type.getShape()),
                    row = trimToClasses(scores.getShape());
  if (own.size() < std::max<size_t>(row.size(), 2) || row.empty() ||
      own.back() == 1)
    return labels;
  std::vector<int64_t> ones = findOnes(labels.classes, own.back());
  if (ShapedType::isStatic(row.back()) && row.back() != own.back())
    labels.looksOneHot = !ones.empty();
  else if (!ones.empty())
    labels.classes = std::move(ones);
  return labels;
}

InFlightDiagnostic Labels::refuseCount(int64_t count, const Twine &what) const {
  InFlightDiagnostic error =
      emitFileError(type.getContext(), path)
      << "expected one integer label per row of float scores, but got " << type
      << " for " << count << " " << what << ": that is " << size()
      << (size() == 1 ? " label" : " labels");
  if (looksOneHot)
    error << "; they look one-hot, but the model does not have "
          << trimToClasses(type.getShape()).back() << " classes";
  return error;
}

FailureOr<int64_t> Labels::countCorrect(const Tensor &scores, int64_t first,
                                        int64_t count) const {
  std::vector<float> reals = getFloats(scores);
  ArrayRef<int64_t> row = scores.shape;
  // A lone label must not stand for all rows.
  int64_t rows = row.size() > 1 ? row.consume_front() : 1;
  while (rows < count && !row.empty())
    rows *= row.consume_front();
  if (reals.empty() || rows != count || row.empty()) {
    ArrayRef<int64_t> shape = trimToClasses(scores.shape);
    return refuseCount(shape.empty() ? 0 : countElements(shape.drop_back()),
                       "rows");
  }
  int64_t width = countElements(row), correct = 0;
  for (auto [picked, label] : llvm::zip_equal(
           pickClasses(reals, width), ArrayRef(classes).slice(first, count))) {
    if (label < 0 || label >= width)
      return emitFileError(type.getContext(), path)
             << "expected labels from 0 to " << width - 1 << ", but got "
             << label << (label == width ? "; classes count from 0" : "");
    correct += picked == label ? 1 : 0;
  }
  return correct;
}

FailureOr<Labels> openLabels(const SampleSource &source, const Entry &entry) {
  auto array = source.openLabels(entry.loc.getContext());
  if (failed(array))
    return failure();
  if (!*array)
    return Labels();
  if (entry.type.getNumResults() == 0)
    return emitError(entry.loc) << "labels need a function with a result";
  return Labels::open(**array, cast<ShapedType>(entry.type.getResult(0)));
}

} // namespace mlir::minmax
