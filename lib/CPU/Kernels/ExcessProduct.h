// A microkernel that can saturate is exact on weights that are small enough.
// The few that are not give up their excess to this second, sparse product. Its
// vectors run along the pixels, so that each filter has a list of its own.

#ifndef MINMAX_LIB_CPU_KERNELS_EXCESSPRODUCT_H
#define MINMAX_LIB_CPU_KERNELS_EXCESSPRODUCT_H

#include "Band.h"

#include "CPU/Plan/WeightSplit.h"

namespace mlir::minmax {

class ExcessProduct {
public:
  /// `pixels` and `columns` are those of the greatest task and panel.
  ExcessProduct(KernelBuilder &kernel, const Layer &layer,
                const WeightSplit &split, int64_t pixels, int64_t columns);

  void readBand(const Band &band);
  /// The sums of `count` filters from `first` on, as [pixel][column].
  Pointer multiply(const Band &band, Expr first, Expr count);

private:
  KernelBuilder &k;
  int64_t channels, width, stride, columns;
  Pointer offsets, weights, starts;
  /// [channel][pixel], then the sums as [column][pixel] and as they are wanted.
  Pointer inputs, byColumn, byPixel;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_EXCESSPRODUCT_H
