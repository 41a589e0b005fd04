// The passes that make up the pipelines. See Passes.td.

#ifndef MINMAX_PASSES_H
#define MINMAX_PASSES_H

#include "minmax/Dialect/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::minmax {
#define GEN_PASS_DECL
#include "minmax/Passes.h.inc"

/// Adds a function that runs the instruction set's quickest microkernel in
/// registers alone, for as many `minmax.multiply_adds` as it says.
FailureOr<func::FuncOp> createPeakKernel(ModuleOp module, StringRef isaName,
                                         bool isFloat);
} // namespace mlir::minmax

#endif // MINMAX_PASSES_H
