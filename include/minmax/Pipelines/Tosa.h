// The parts of the pipelines that deal with TOSA.

#ifndef MINMAX_PIPELINES_TOSA_H
#define MINMAX_PIPELINES_TOSA_H

#include "mlir/Pass/PassManager.h"

namespace mlir::minmax {

/// From integer and float minmax ops to valid TOSA 1.0.
void addLoweringToTosa(OpPassManager &pm);

/// From whatever TOSA ops remain to linalg, arith, tensor and scf.
void addLoweringFromTosa(OpPassManager &pm);

} // namespace mlir::minmax

#endif // MINMAX_PIPELINES_TOSA_H
