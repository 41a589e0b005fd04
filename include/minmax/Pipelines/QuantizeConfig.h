// The options of `--quantize-minmax`, as types. docs/usage.md explains each.

#ifndef MINMAX_PIPELINES_QUANTIZECONFIG_H
#define MINMAX_PIPELINES_QUANTIZECONFIG_H

#include "minmax/Numerics/Scheme.h"

namespace mlir::minmax {

enum class QuantizeTarget : uint8_t { Quant, Linalg, Tosa, Cpu };

struct QuantizeConfig {
  QuantizeTarget target = QuantizeTarget::Linalg;
  Scheme scheme;
  /// Paths of files, or empty.
  std::string recipe, statsFile;
  bool strict = false;
  bool quantizedIo = false;
  bool integerNorms = false;
  bool splitOutliers = true;
  /// For `QuantizeTarget::Cpu`.
  std::string isa = "host";
  unsigned threads = 1;
  bool explain = false;
  bool integerOnly = false;
  /// More of the scheme, as text such as " weight-type=i4". It is checked when
  /// the pipeline runs.
  std::string settings;

  bool isIntegerOnly() const {
    return integerOnly || integerNorms || target == QuantizeTarget::Tosa;
  }
  /// All of the scheme as text.
  std::string getSettings() const { return scheme.getSettings() + settings; }
  /// Sets the fields that `options` name, as in "target=tosa weight-type=i4".
  /// Those of the scheme go to `settings`, which override `scheme`.
  llvm::Error parse(llvm::StringRef options);
};

} // namespace mlir::minmax

#endif // MINMAX_PIPELINES_QUANTIZECONFIG_H
