// Refuses, or warns of, calibration samples that give poor ranges.

#ifndef MINMAX_LIB_CALIBRATION_SAMPLECHECKS_H
#define MINMAX_LIB_CALIBRATION_SAMPLECHECKS_H

#include "Batches.h"

#include "minmax/Numerics/SampleRanges.h"

namespace mlir::minmax {

/// Fails if no argument has two values that differ. One that is constant beside
/// another that varies is normal: a mask, say. Warns if all samples are the
/// same.
LogicalResult checkVariety(const Batches &batches, const Entry &entry,
                           bool isShard);

/// `places` and `tensors` are parallel, and in program order.
void checkSamples(const Batches &batches, Location function,
                  ArrayRef<Location> places, ArrayRef<SampleRanges> tensors);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CALIBRATION_SAMPLECHECKS_H
