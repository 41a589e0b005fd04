// What comparing a quantized model with its float one finds out.

#ifndef MINMAX_ACCURACY_FINDINGS_H
#define MINMAX_ACCURACY_FINDINGS_H

#include "minmax/Import/Recipe.h"
#include "minmax/Numerics/ResultFidelity.h"
#include "minmax/Numerics/Scheme.h"
#include "minmax/Numerics/Spread.h"

namespace mlir::minmax {

/// Of the whole model.
struct Score {
  /// One per result; one that is not of floats has no noise.
  SmallVector<Fidelity> results;
  /// The same with offsets removed, and on low-magnitude parts.
  SmallVector<ResultFidelity> views;
  int64_t samples = 0;
  /// Rows of the first result, and those whose greatest element stays in place.
  int64_t rows = 0, agreeing = 0;
  int64_t labelled = 0, correct = 0, correctInFloat = 0;
  /// If set, only the drop has a meaning, and the true one may be less.
  bool isBound = false;

  void merge(const Score &other);
  /// Each result counts alike, whatever its size and scale.
  Fidelity getWorst() const;
  double getSqnr() const { return getWorst().getSqnr(); }
  /// Of the worst view of the worst result.
  ResultFidelity::Verdict getVerdict() const;
  double getAgreement() const {
    return static_cast<double>(agreeing) / static_cast<double>(rows);
  }
  double getAccuracy(bool inFloat) const;
  /// In points of accuracy.
  double getDrop() const;
};

/// A model's convolutions and matmuls, by how they round their inputs.
struct ProductCounts {
  struct Count {
    int64_t ops = 0;
    double multiplyAdds = 0;

    void add(double more) {
      ++ops;
      multiplyAdds += more;
    }
  };
  Count fixed, dynamic, wide, inFloat;

  double getIntegerShare() const;
};

/// A tensor, as one layer reads or writes it. The values are the float model's.
struct Port {
  std::shared_ptr<Spread> values;
  /// Null if it is not rounded.
  std::shared_ptr<RoundingStats> rounding;
  /// Such as "i8", "dynamic i8" or "f32".
  std::string type;
  int bits = 32;
  /// Whether this layer rounds it, rather than the one before.
  bool isOwn = false;
  /// The layers that compute on it.
  SmallVector<size_t> readers;
  /// Whether those are all convolutions and linear layers, and could even out
  /// their weights with those of the layer that writes it.
  bool canEqualize = false;

  /// Empty unless they are fixed.
  ArrayRef<Uniform> listParams() const {
    return rounding ? ArrayRef(rounding->allParams) : ArrayRef<Uniform>();
  }
  double getSaturatedShare() const;
};

/// An op that computes, with the clamp after it.
struct LayerFindings {
  /// The user's name if there is one; "forward/conv/3"; "conv".
  std::string name, id, kind;
  /// Selects just this op. Empty if no recipe can.
  std::optional<Rule> selector;
  Scheme scheme;
  /// Empty if it is quantized.
  std::string whyFloat;
  bool isHeavy = false, hasChannelStats = false, hasChannelMeans = false;
  int64_t weights = 0;
  SmallVector<Port, 2> inputs;
  Port output;

  /// Per sample.
  double multiplyAdds = 0, elements = 0;
  /// The quantized layer against a float one on the same input; that against
  /// the float model; and the quantized model against the float one.
  Fidelity own, inherited, total;
  /// The share of noise in the results, if this layer's own error were all.
  double effect = 0;
  /// Its part of all layers' effects.
  double share = 0;

  bool isQuantized() const { return whyFloat.empty(); }
  bool hasWeights() const { return weights > 0; }
  /// Whether rounding the output makes a good part of its own error.
  bool blamesOutput() const {
    return output.rounding && output.rounding->noise >= own.noise / 3;
  }
  /// The tensor that says most about its rounding; the output if it has none.
  const Port &getMainPort() const;
  /// Whether its products would be of integers under `s`.
  bool multipliesIntegers(const Scheme &s) const;
  /// Such as "i8 per channel".
  std::string describeWeights() const;
};

struct Findings {
  /// In program order.
  std::vector<LayerFindings> layers;
  int64_t samplesForEffects = 0;

  /// The greatest effect first.
  std::vector<size_t> rank() const;
  double sumEffects() const;
  /// Of the multiply-adds.
  double getInt8Share() const;
};

} // namespace mlir::minmax

#endif // MINMAX_ACCURACY_FINDINGS_H
