// Cuts samples into the batches that a function takes.

#ifndef MINMAX_IO_SAMPLES_H
#define MINMAX_IO_SAMPLES_H

#include "minmax/IO/SampleSource.h"

namespace mlir::minmax {

struct Batch {
  SmallVector<Tensor> arguments;
  /// A short last batch is filled up with copies of its last sample. These then
  /// say how many samples it has, and how many are real.
  int64_t size = 0, real = 0;
};

class Samples {
public:
  /// Where the first axis is dynamic, batches have `dynamicBatch` samples; 0
  /// means a whole array.
  static FailureOr<Samples> open(const SampleSource &source, const Entry &entry,
                                 int64_t dynamicBatch);

  int64_t countBatches() const { return batchesBefore.back(); }
  /// With `only`, that sample of the batch stands for all of it.
  FailureOr<Batch> read(int64_t number, std::optional<int64_t> only = {}) const;

  /// Where the real samples of a batch lie.
  struct Origin {
    StringRef path;
    int64_t first = 0, count = 1;
  };
  Origin getOrigin(int64_t number) const;
  /// The array and the sample that hold an element of an argument of a batch.
  Origin findElement(int64_t number, size_t argument, int64_t element) const;

private:
  /// How an array's first axis divides into batches.
  struct Cut {
    /// Whether that is an axis that the argument lacks.
    bool isStacked;
    int64_t samples, batchSize;

    /// An argument that is given once serves every batch.
    int64_t getFirstSample(int64_t batch) const {
      return samples == batchSize ? 0 : batch * batchSize;
    }
  };
  struct Part {
    SampleGroup arrays;
    SmallVector<Cut> cuts;
  };
  explicit Samples(Entry entry) : entry(std::move(entry)) {}
  LogicalResult addPart(Part part, int64_t dynamicBatch);
  size_t findPart(int64_t batch) const;
  FailureOr<Tensor> convert(Tensor stored, size_t argument,
                            StringRef path) const;

  Entry entry;
  std::vector<Part> parts;
  SmallVector<int64_t> batchesBefore{0};
};

} // namespace mlir::minmax

#endif // MINMAX_IO_SAMPLES_H
