// Applies options and a recipe's rules to the ops that they name.

#ifndef MINMAX_IMPORT_CHOOSESCHEMES_H
#define MINMAX_IMPORT_CHOOSESCHEMES_H

#include "minmax/Dialect/Ops.h"
#include "minmax/Import/Recipe.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

struct NamedOp {
  QuantizableOpInterface op;
  /// Those in its location, and then its place, such as "forward/linear/3".
  SmallVector<std::string> names;
};

/// The ops of a raised module that a rule can select.
std::vector<NamedOp> nameOps(ModuleOp module);

/// What `minmax-choose-schemes` does.
LogicalResult chooseSchemes(ModuleOp module, StringRef settings,
                            ArrayRef<Rule> rules);

} // namespace mlir::minmax

#endif // MINMAX_IMPORT_CHOOSESCHEMES_H
