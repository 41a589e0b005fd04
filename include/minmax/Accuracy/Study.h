// The model, samples and options that `compare`, `tune` and `quantize` work on.

#ifndef MINMAX_ACCURACY_STUDY_H
#define MINMAX_ACCURACY_STUDY_H

#include "minmax/IO/Entry.h"
#include "minmax/IO/Labels.h"
#include "minmax/IO/Samples.h"
#include "minmax/Pipelines/Pipelines.h"

namespace mlir::minmax {

struct StudyOptions {
  QuantizeConfig config = [] {
    QuantizeConfig quant;
    quant.target = QuantizeTarget::Quant;
    return quant;
  }();
  CpuOptions cpu;
  /// Batches to run at once, or 0 for one per core.
  unsigned threads = 0;
  /// Samples per call if the first axis is dynamic; 0 for a whole array.
  unsigned batchSize = 1;
  /// How far the float model may be from the portable path, as a share of a
  /// result's greatest magnitude. The default suits the model's float type.
  std::optional<double> floatTolerance;
};

struct Study : StudyOptions {
  /// A float model with its stats. It is raised in place.
  ModuleOp module;
  const Entry &entry;
  const Samples &samples;
  /// May be null.
  const Labels *labels;
};

} // namespace mlir::minmax

#endif // MINMAX_ACCURACY_STUDY_H
