// A recipe file. docs/schemes.md defines the format.

#ifndef MINMAX_IMPORT_RECIPE_H
#define MINMAX_IMPORT_RECIPE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/JSON.h"

namespace mlir::minmax {

struct Rule {
  Location loc;
  /// An empty one selects every op.
  std::string name, kind;
  /// As `Scheme::apply` takes them, each after a space.
  std::string settings;
};

FailureOr<std::vector<Rule>> readRecipe(StringRef path, MLIRContext *context);

/// As one line of a recipe.
std::string formatRule(const Rule &rule);
void writeRecipe(raw_ostream &os, ArrayRef<Rule> rules);

} // namespace mlir::minmax

#endif // MINMAX_IMPORT_RECIPE_H
