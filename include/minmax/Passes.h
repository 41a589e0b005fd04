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

/// Adds a function that runs the dot step of a known instruction set in
/// registers alone, as often as its `minmax.multiply_adds` says.
func::FuncOp createPeakKernel(ModuleOp module, StringRef name, bool isFloat);
} // namespace mlir::minmax

#endif // MINMAX_PASSES_H
