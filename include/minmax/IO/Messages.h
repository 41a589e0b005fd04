// Helpers for diagnostics.

#ifndef MINMAX_IO_MESSAGES_H
#define MINMAX_IO_MESSAGES_H

#include "minmax/Numerics/Range.h"

#include "mlir/IR/Diagnostics.h"

namespace mlir::minmax {

/// Starts an error about a file as a whole.
InFlightDiagnostic emitFileError(MLIRContext *context, StringRef path);

/// The first few of `items`, for a message.
std::string listSome(ArrayRef<std::string> items);

/// To so many digits; a dash if it is not finite.
std::string formatNumber(double value, int digits = 3);
std::string formatRange(Range range);

/// Drops warnings and remarks, or all diagnostics, while it lives.
struct Silence : ScopedDiagnosticHandler {
  explicit Silence(MLIRContext *context, bool dropsErrors = false)
      : ScopedDiagnosticHandler(context, [=](Diagnostic &diagnostic) {
          return success(dropsErrors ||
                         diagnostic.getSeverity() != DiagnosticSeverity::Error);
        }) {}
};

} // namespace mlir::minmax

#endif // MINMAX_IO_MESSAGES_H
