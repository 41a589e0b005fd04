#include "minmax/IO/Samples.h"

#include "Hints.h"
#include "minmax/IO/ModuleFile.h"

namespace mlir::minmax {

/// Whether `array` has one more axis than `argument`, along which whole
/// arguments are stacked. Otherwise its first axis must join that of the
/// argument.
static bool isStacked(const SampleArray &array, RankedTensorType argument) {
  return array.getType().getRank() == argument.getRank() + 1;
}

FailureOr<Samples> Samples::open(const SampleSource &source, const Entry &entry,
                                 int64_t dynamicBatch) {
  FailureOr<std::vector<SampleGroup>> groups = source.open(entry);
  if (failed(groups))
    return failure();
  Samples samples(entry);
  for (SampleGroup &group : *groups) {
    if (group.size() != entry.type.getNumInputs())
      return emitError(entry.loc)
             << "expected " << entry.type.getNumInputs()
             << " arrays, one per argument, but got " << group.size();
    if (failed(samples.addPart({std::move(group), {}}, dynamicBatch)))
      return failure();
  }
  return samples;
}

LogicalResult Samples::addPart(Part part, int64_t dynamicBatch) {
  FunctionType type = entry.type;
  // Arguments may have batches of different sizes, but need as many of them.
  int64_t batches = 1;
  for (auto [index, array] :
       llvm::enumerate(llvm::make_pointee_range(part.arrays))) {
    auto argument = cast<RankedTensorType>(type.getInput(index));
    if (!holdsSamples(array.getType(), argument))
      return emitFileError(type.getContext(), array.getName())
             << "expected " << argument << " for "
             << entry.describeArgument(index)
             << ", or several joined along the first axis, but the file holds "
             << array.getType()
             << explainMismatch(array.getType(), entry, index);
    Cut cut{isStacked(array, argument),
            array.getType().getRank() == 0 ? 1 : array.getType().getDimSize(0),
            1};
    if (!cut.isStacked && argument.getRank() != 0)
      cut.batchSize = argument.getDimSize(0);
    part.cuts.push_back(cut);
  }
  auto isDynamic = [](const Cut &cut) {
    return ShapedType::isDynamic(cut.batchSize);
  };
  // Only a first axis that all arguments have in common can be one of samples.
  bool canSplit =
      dynamicBatch > 0 && llvm::all_of(part.cuts, [&](const Cut &cut) {
        return isDynamic(cut) && cut.samples == part.cuts.front().samples;
      });
  for (Cut &cut : part.cuts) {
    if (isDynamic(cut))
      cut.batchSize =
          canSplit ? std::min(dynamicBatch, cut.samples) : cut.samples;
    batches =
        std::max(batches, llvm::divideCeilSigned(cut.samples, cut.batchSize));
  }

  // An argument given once, such as a weight, serves every batch.
  const Cut *first = nullptr;
  for (auto [index, array, cut] :
       llvm::enumerate(llvm::make_pointee_range(part.arrays), part.cuts)) {
    if (cut.samples == cut.batchSize)
      continue;
    first = first ? first : &cut;
    if (llvm::divideCeilSigned(cut.samples, cut.batchSize) != batches ||
        (cut.samples % cut.batchSize != 0 && cut.samples != first->samples))
      return emitFileError(type.getContext(), array.getName())
             << "expected as many samples as the other inputs have (" << batches
             << " batches of " << cut.batchSize << "), but found "
             << cut.samples << " for " << entry.describeArgument(index);
    if (cut.samples < cut.batchSize)
      return emitFileError(type.getContext(), array.getName())
             << "expected " << type.getInput(index) << " for "
             << entry.describeArgument(index)
             << ", or more samples, but the file holds " << array.getType();
  }
  batchesBefore.push_back(batchesBefore.back() + batches);
  parts.push_back(std::move(part));
  return success();
}

size_t Samples::findPart(int64_t batch) const {
  return llvm::upper_bound(batchesBefore, batch) - batchesBefore.begin() - 1;
}

Samples::Origin Samples::getOrigin(int64_t number) const {
  size_t index = findPart(number);
  const Part &part = parts[index];
  if (part.arrays.empty())
    return {};
  // Unless all are, an argument that is given once holds no samples.
  const Cut *cut = llvm::find_if(
      part.cuts, [](const Cut &own) { return own.samples != own.batchSize; });
  if (cut == part.cuts.end())
    cut = part.cuts.begin();
  int64_t first = (number - batchesBefore[index]) * cut->batchSize;
  return {part.arrays[cut - part.cuts.begin()]->getName(), first,
          std::min(cut->batchSize, cut->samples - first)};
}

Samples::Origin Samples::findElement(int64_t number, size_t argument,
                                     int64_t element) const {
  size_t index = findPart(number);
  const SampleArray &array = *parts[index].arrays[argument];
  const Cut &cut = parts[index].cuts[argument];
  return {array.getName(),
          cut.getFirstSample(number - batchesBefore[index]) +
              element / (array.getType().getNumElements() / cut.samples)};
}

FailureOr<Tensor> Samples::convert(Tensor stored, size_t argument,
                                   StringRef path) const {
  Type element =
           cast<ShapedType>(entry.type.getInput(argument)).getElementType(),
       reading = element;
  bool isUnsigned = stored.element.isUnsignedInteger();
  Signedness signedness = entry.arguments[argument].signedness;
  // Where the model does not tell, its own width may hold either reading.
  if (element.isSignlessInteger() && !element.isInteger(1) &&
      stored.element != element &&
      (signedness == IntegerType::Signless
           ? isUnsigned && getByteWidth(stored.element) == getByteWidth(element)
           : signedness == IntegerType::Unsigned))
    reading =
        IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth(),
                         IntegerType::Unsigned);
  std::optional<Tensor> tensor = convertElements(std::move(stored), reading);
  if (tensor) {
    tensor->element = element;
    return std::move(*tensor);
  }
  InFlightDiagnostic error = emitFileError(element.getContext(), path)
                             << "expected values that fit " << reading
                             << " for " << entry.describeArgument(argument);
  if (isUnsigned && reading.isSignlessInteger() && !reading.isInteger(1))
    error << "; the model takes it as signed, and would read the greatest of "
             "these as negative; export it with a float or a wider argument";
  return error;
}

FailureOr<Batch> Samples::read(int64_t number,
                               std::optional<int64_t> only) const {
  size_t index = findPart(number);
  Batch batch;
  for (auto [position, array, cut] : llvm::enumerate(
           llvm::make_pointee_range(parts[index].arrays), parts[index].cuts)) {
    auto argument = cast<RankedTensorType>(entry.type.getInput(position));
    int64_t first = cut.getFirstSample(number - batchesBefore[index]);
    int64_t real = std::min(cut.batchSize, cut.samples - first);
    bool isGivenOnce = cut.samples == cut.batchSize &&
                       batchesBefore[index + 1] - batchesBefore[index] > 1;
    if (only && !isGivenOnce && argument.getRank() > 1 &&
        real == getOrigin(number).count) {
      first += *only;
      real = 1;
    }
    int64_t perSample = array.getType().getNumElements() / cut.samples;
    FailureOr<Tensor> stored = array.read(first * perSample, real * perSample);
    if (failed(stored))
      return failure();
    FailureOr<Tensor> tensor =
        convert(std::move(*stored), position, array.getName());
    if (failed(tensor))
      return failure();

    tensor->shape =
        Shape(array.getType().getShape().drop_front(cut.isStacked ? 1 : 0));
    if (!cut.isStacked && argument.getRank() != 0)
      tensor->shape.front() = argument.isDynamicDim(0) ? real : cut.batchSize;
    if (real < cut.batchSize && !argument.isDynamicDim(0)) {
      std::vector<char> last(tensor->bytes.end() -
                                 static_cast<int64_t>(tensor->bytes.size()) /
                                     real,
                             tensor->bytes.end());
      for (int64_t copy = real; copy < cut.batchSize; ++copy)
        llvm::append_range(tensor->bytes, last);
      batch.size = cut.batchSize;
      batch.real = real;
    }
    batch.arguments.push_back(std::move(*tensor));
  }
  return batch;
}

} // namespace mlir::minmax
