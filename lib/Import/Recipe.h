// A recipe file. docs/schemes.md defines the format.

#ifndef MINMAX_LIB_IMPORT_RECIPE_H
#define MINMAX_LIB_IMPORT_RECIPE_H

#include "mlir/IR/Location.h"

namespace mlir::minmax {

struct Rule {
  Location loc;
  /// An empty one selects every op.
  std::string name, kind;
  /// As `Scheme::apply` takes them.
  std::string settings;
};

FailureOr<std::vector<Rule>> readRecipe(StringRef path, MLIRContext *context);

} // namespace mlir::minmax

#endif // MINMAX_LIB_IMPORT_RECIPE_H
