// Stats files: minmax's own, and those of other tools.

#include "Harness.h"

#include "minmax/Import/Measurements.h"

namespace mlir::minmax {

LogicalResult fuzz(StringRef data, const std::string &path,
                   MLIRContext *context) {
  if (data.contains("minmax-stats")) {
    FailureOr<Measurements> merged = Measurements::merge({path, path}, context);
    if (failed(merged))
      return failure();
    merged->write(llvm::nulls());
  }
  // Between them, these read every key.
  StringRef schemes[] = {"", "range-method=percentile smooth-alpha=0.5",
                         "range-method=mse bias-correction equalize",
                         "activation-granularity=channel"};
  return quantize("target=quant stats-file=" + path + " " +
                      schemes[data.size() % std::size(schemes)],
                  context);
}

} // namespace mlir::minmax
