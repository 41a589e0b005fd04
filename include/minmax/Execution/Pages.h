// Memory for weights and workspaces.

#ifndef MINMAX_EXECUTION_PAGES_H
#define MINMAX_EXECUTION_PAGES_H

#include "llvm/Support/Memory.h"

namespace mlir::minmax {

/// Zeroed, and on huge pages where the system has them.
class Pages {
public:
  Pages() = default;
  explicit Pages(size_t bytes);

  /// Null if the system had too little memory.
  char *data() const { return start; }

private:
  llvm::sys::OwningMemoryBlock block;
  char *start = nullptr;
};

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_PAGES_H
