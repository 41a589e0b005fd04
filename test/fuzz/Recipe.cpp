// Recipes, and through them the settings of a scheme.

#include "Harness.h"

#include "minmax/Import/Recipe.h"

namespace mlir::minmax {

LogicalResult fuzz(StringRef, const std::string &path, MLIRContext *context) {
  // Most inputs end here, which is much quicker.
  if (failed(readRecipe(path, context)))
    return failure();
  return quantize("target=quant recipe=" + path, context);
}

} // namespace mlir::minmax
