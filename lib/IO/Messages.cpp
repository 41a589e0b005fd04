#include "minmax/IO/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace mlir::minmax {

InFlightDiagnostic emitFileError(MLIRContext *context, StringRef path) {
  return emitError(UnknownLoc::get(context)) << path << ": ";
}

std::string listSome(ArrayRef<std::string> items) {
  constexpr size_t kMaxListed = 5;
  std::string list = llvm::join(items.take_front(kMaxListed), ", ");
  if (items.size() > kMaxListed)
    list += " and " + std::to_string(items.size() - kMaxListed) + " more";
  return list;
}

std::string formatNumber(double value, int digits) {
  if (!std::isfinite(value))
    return "-";
  // Thousands read better in full than with an exponent.
  bool isWhole =
      std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e6;
  return llvm::formatv("{0}", isWhole
                                  ? llvm::format("%.*f", 0, value)
                                  : llvm::format("%.*g", digits, value + 0));
}

std::string formatRange(Range range) {
  return "[" + formatNumber(range.min) + ", " + formatNumber(range.max) + "]";
}

} // namespace mlir::minmax
