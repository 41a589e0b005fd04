// The `minmax.scheme` attribute: the settings of an op, or else of its module.

#ifndef MINMAX_DIALECT_SCHEMES_H
#define MINMAX_DIALECT_SCHEMES_H

#include "minmax/Dialect/Ops.h"
#include "minmax/Numerics/Scheme.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kSchemeAttrName = "minmax.scheme";

/// Null if neither `op` nor its module has one.
SchemeAttr getSchemeAttr(Operation *op);
Scheme getScheme(Operation *op);
void setScheme(Operation *op, const Scheme &scheme);
/// `settings` must be valid.
void addSettings(Operation *op, StringRef settings);

/// Whether `lhs` loses less of an activation than `rhs`. It is a total order on
/// the settings that decide the parameters, so a choice by it is never a matter
/// of luck.
bool isFiner(const Scheme &lhs, const Scheme &rhs);

/// A tensor has one set of parameters: those of the finest static scheme among
/// the ops that compute on it, or if there is none, that of its producer. A
/// mask has none.
std::optional<Scheme> findTensorScheme(Value tensor);

/// As ops name a format: `i4`, `ui8`, `f8E4M3FN`.
Type getFormatType(MLIRContext *context, Format format);
std::optional<Format> getFormat(Type type, bool isSymmetric);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_SCHEMES_H
