// A quantized model beside the float one that it was made from, op for op.

#ifndef MINMAX_LIB_ACCURACY_PAIRING_H
#define MINMAX_LIB_ACCURACY_PAIRING_H

#include "TrialBuilder.h"

#include "minmax/Accuracy/Findings.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::minmax {

struct Pairing {
  /// The float model is that after rebalancing, so their tensors correspond.
  static FailureOr<Pairing> create(const TrialBuilder &trialBuilder,
                                   ArrayRef<Rule> added);

  OwningOpRef<ModuleOp> inFloat, quantized;
  /// The op of the other model, for each that has one.
  DenseMap<Operation *, Operation *> counterparts;

  /// In the float model. `last` is `op`, or else the clamp after it.
  struct Span {
    Operation *op, *last;
  };
  std::vector<Span> spans;
  /// One per span, with all that is known before running.
  std::vector<LayerFindings> layers;

  /// What the layers' ports want to know of a tensor of the float model.
  struct Watch {
    std::shared_ptr<Spread> values;
    llvm::SmallMapVector<const void *, std::shared_ptr<RoundingStats>, 2>
        roundings;
  };
  llvm::MapVector<Value, Watch> watches;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_PAIRING_H
