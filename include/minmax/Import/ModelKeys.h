// Identifies a model and its parts by structure alone, since most exported
// models have no names. Stats files hold these keys, so a change to how they
// are made needs a new version of that format.

#ifndef MINMAX_IMPORT_MODELKEYS_H
#define MINMAX_IMPORT_MODELKEYS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

/// A hash of the ops, types and weights of a module that has no stats in it.
/// Locations, resource names and dialect attributes do not count.
std::string fingerprint(ModuleOp module);

/// Each list has the order of the module's text.
struct ModelKeys {
  explicit ModelKeys(ModuleOp module);

  /// Float tensors that are function arguments or op results, with keys such as
  /// "forward/7/linalg.matmul": the function, a count within it, the producer.
  std::vector<std::pair<std::string, Value>> tensors;
  /// Function bodies, and the branches and loop bodies around float tensors.
  std::vector<std::pair<std::string, Region *>> regions;
};

} // namespace mlir::minmax

#endif // MINMAX_IMPORT_MODELKEYS_H
