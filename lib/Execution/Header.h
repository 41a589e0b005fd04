// The C header of a compiled model.

#ifndef MINMAX_LIB_EXECUTION_HEADER_H
#define MINMAX_LIB_EXECUTION_HEADER_H

#include "Lower.h"
#include "Processor.h"

namespace mlir::minmax {

/// `text`, changed as little as a C identifier needs.
std::string makeIdentifier(StringRef text);

struct Header {
  /// Of all names; an identifier.
  std::string prefix;
  FunctionType type;
  Lowered lowered;
  Processor processor;

  void print(raw_ostream &os) const;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_EXECUTION_HEADER_H
