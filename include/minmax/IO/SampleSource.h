// Where samples come from: files, memory, or a class of your own.

#ifndef MINMAX_IO_SAMPLESOURCE_H
#define MINMAX_IO_SAMPLESOURCE_H

#include "minmax/IO/Entry.h"
#include "minmax/IO/Tensor.h"

namespace mlir::minmax {

/// The values of one argument for one or more samples, joined or stacked along
/// the first axis.
class SampleArray {
public:
  virtual ~SampleArray() = default;

  /// For messages, such as a path.
  virtual StringRef getName() const = 0;
  /// Its shape is static. Its elements are converted to the argument's.
  virtual RankedTensorType getType() const = 0;
  /// Reads `count` elements from `first` on, in row-major order. Threads may
  /// call this at once.
  virtual FailureOr<Tensor> read(int64_t first, int64_t count) const = 0;
};

/// One array for each argument, all of the same samples.
using SampleGroup = SmallVector<std::shared_ptr<const SampleArray>>;

/// Samples are read more than once, and in any order. An iterator must be
/// drained into groups first.
class SampleSource {
public:
  virtual ~SampleSource() = default;

  virtual FailureOr<std::vector<SampleGroup>>
  open(const Entry &entry) const = 0;
  /// The right classes of all samples; null if there are none.
  virtual FailureOr<std::shared_ptr<const SampleArray>>
  openLabels(MLIRContext *context) const = 0;
};

/// Holds one batch in memory at a time.
class SampleFiles : public SampleSource {
public:
  /// `paths` has one .npy or .npz file, or folder of them, per argument, or one
  /// of archives for all.
  explicit SampleFiles(ArrayRef<std::string> paths, StringRef labelsPath = "")
      : paths(paths), labelsPath(labelsPath) {}

  FailureOr<std::vector<SampleGroup>> open(const Entry &entry) const override;
  FailureOr<std::shared_ptr<const SampleArray>>
  openLabels(MLIRContext *context) const override;

private:
  std::vector<std::string> paths;
  std::string labelsPath;
};

class SampleTensors : public SampleSource {
public:
  /// One tensor for each argument. Groups may differ in their dynamic sizes.
  void add(std::vector<Tensor> arguments);
  void setLabels(Tensor classes);

  FailureOr<std::vector<SampleGroup>> open(const Entry &entry) const override;
  FailureOr<std::shared_ptr<const SampleArray>>
  openLabels(MLIRContext *) const override {
    return labels;
  }

private:
  std::vector<SampleGroup> groups;
  std::shared_ptr<const SampleArray> labels;
};

} // namespace mlir::minmax

#endif // MINMAX_IO_SAMPLESOURCE_H
