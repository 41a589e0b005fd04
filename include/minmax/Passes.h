// The passes that make up the pipelines. See Passes.td.

#ifndef MINMAX_PASSES_H
#define MINMAX_PASSES_H

#include "minmax/Dialect/Ops.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::minmax {
#define GEN_PASS_DECL
#include "minmax/Passes.h.inc"
} // namespace mlir::minmax

#endif // MINMAX_PASSES_H
