#include "SampleChecks.h"

#include "minmax/IO/InputFile.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

/// With fewer, a new sample passes a given end of a range one time in eight.
static constexpr int64_t kLeastSamples = 8;
/// A range that the second half of the samples widened so much is unsettled.
static constexpr double kMostGrowth = 1.15;
/// The largest share of the ranges that may be unsettled.
static constexpr double kMostUnsettled = 0.25;
static constexpr size_t kMaxNamed = 3;

/// Whether `bytes` are copies of `unit`.
static bool repeats(ArrayRef<char> bytes, ArrayRef<char> unit) {
  return bytes.take_front(unit.size()) == unit &&
         bytes.drop_front(unit.size()) == bytes.drop_back(unit.size());
}

/// Whether each argument of each batch is made of copies of its part of
/// `units`.
static FailureOr<bool> areCopies(const Samples &samples,
                                 ArrayRef<ArrayRef<char>> units) {
  for (int64_t number = 0; number < samples.countBatches(); ++number) {
    FailureOr<Batch> batch = samples.read(number);
    if (failed(batch))
      return failure();
    // NaN has a message of its own.
    for (auto [argument, unit] : llvm::zip_equal(batch->arguments, units))
      if (!repeats(argument.bytes, unit) || findNaN(argument))
        return false;
  }
  return true;
}

/// Whether `batch` is one call's arguments, as for an example that is worked by
/// hand. That gets the warning of too few samples. Zeros give no range at all.
static bool isExample(const Batches &batches, const Batch &batch,
                      const Entry &entry) {
  return batches.size() == 1 && batches.countSamples() < kLeastSamples &&
         llvm::all_of(
             entry.type.getInputs(),
             [](Type type) {
               return cast<ShapedType>(type).hasStaticShape();
             }) &&
         llvm::any_of(
             batch.arguments,
             [](const Tensor &argument) {
               return !repeats(argument.bytes, '\0');
             });
}

LogicalResult checkVariety(const Batches &batches, const Entry &entry,
                           bool isShard) {
  const Samples &samples = batches.getSamples();
  FailureOr<Batch> first = samples.read(0);
  if (failed(first))
    return failure();
  // One blank sample among many is no fault, and may get a shard to itself.
  if (first->arguments.empty() || (isShard && batches.countSamples() == 1) ||
      isExample(batches, *first, entry))
    return success();
  SmallVector<ArrayRef<char>> values, rows;
  for (const Tensor &argument : first->arguments) {
    ArrayRef<char> bytes = argument.bytes;
    int64_t count = batches.countSamples(0);
    bool hasRows = !argument.shape.empty() && argument.shape[0] == count;
    values.push_back(bytes.take_front(getByteWidth(argument.element)));
    rows.push_back(bytes.take_front(bytes.size() / (hasRows ? count : 1)));
  }
  FailureOr<bool> areAlike = areCopies(samples, rows);
  if (failed(areAlike) || !*areAlike)
    return areAlike;
  FailureOr<bool> areConstant = areCopies(samples, values);
  if (areConstant == false && batches.countSamples() >= kLeastSamples)
    emitWarning(entry.loc) << "all " << batches.countSamples()
                           << " samples are the same; new inputs may saturate, "
                              "so calibrate on different ones";
  if (failed(areConstant) || !*areConstant)
    return areConstant;
  return emitError(entry.loc)
         << "the samples are constant: one value fills "
         << (first->arguments.size() > 1 ? "each of " : "")
         << listSome(llvm::map_to_vector(
                llvm::seq(first->arguments.size()),
                [&](size_t index) { return entry.describeArgument(index); }))
         << ", so the ranges would fit no real input; calibrate on real data, "
            "not on zeros or ones";
}

/// Whether it warned.
static bool nameOutliers(const Batches &batches, ArrayRef<Location> places,
                         ArrayRef<SampleRanges> tensors) {
  // The fewer the samples, the more one of them stands out by chance.
  double limit = 2 + 32 / static_cast<double>(batches.countSamples());
  llvm::MapVector<int64_t, SmallVector<size_t>> stretched;
  for (auto [index, tensor] : llvm::enumerate(tensors))
    if (auto [sample, without] = tensor.findStretch();
        without.width() > 0 &&
        tensor.getRange().width() > limit * without.width())
      stretched[sample].push_back(index);
  for (const auto &[sample, indices] :
       stretched.getArrayRef().take_front(kMaxNamed)) {
    const SampleRanges &first = tensors[indices.front()];
    InFlightDiagnostic warning = emitWarning(places[indices.front()])
                                 << batches.describeSample(sample)
                                 << " alone stretches this range from "
                                 << formatRange(first.findStretch().without)
                                 << " to " << formatRange(first.getRange());
    if (indices.size() > 1)
      warning << ", and " << indices.size() - 1 << " more after it";
    warning
        << "; leave it out if it is faulty, or else see what `minmax compare` "
           "advises";
  }
  return !stretched.empty();
}

void checkSamples(const Batches &batches, Location function,
                  ArrayRef<Location> places, ArrayRef<SampleRanges> tensors) {
  int64_t count = batches.countSamples();
  bool hasOutlier = count > 2 && nameOutliers(batches, places, tensors);
  double measured = 0, unsettled = 0;
  for (const SampleRanges &tensor : tensors) {
    measured += tensor.isEmpty() ? 0 : 1;
    unsettled += tensor.getGrowth() > kMostGrowth ? 1 : 0;
  }
  if (count >= kLeastSamples &&
      (hasOutlier || unsettled <= measured * kMostUnsettled))
    return;
  InFlightDiagnostic warning = emitWarning(function)
                               << "too few samples (" << count
                               << ") for the ranges to have settled";
  if (count >= kLeastSamples)
    warning << llvm::formatv(": {0:f0} of {1:f0} are over {2:p0} wider than "
                             "from half of the samples",
                             unsettled, measured, kMostGrowth - 1)
                   .str();
  warning << "; new inputs may saturate, so calibrate on more";
  if (count >= kLeastSamples)
    warning << ", or look for a few that are unlike the rest";
}

} // namespace mlir::minmax
