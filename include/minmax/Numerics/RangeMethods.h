// Ranges that leave outliers out.

#ifndef MINMAX_NUMERICS_RANGEMETHODS_H
#define MINMAX_NUMERICS_RANGEMETHODS_H

#include "minmax/Numerics/Histogram.h"
#include "minmax/Numerics/Scheme.h"

namespace mlir::minmax {

/// The part of `range` that the scheme's range method keeps.
Range chooseRange(Range range, const Histogram &histogram,
                  const Scheme &scheme);

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_RANGEMETHODS_H
