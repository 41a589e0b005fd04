// A dot step that can saturate is exact on weights that are small enough. The
// few that are not give up their excess to this second, sparse product. Its
// vectors run along the pixels, so that each filter has a list of its own.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_EXCESSPRODUCT_H
#define MINMAX_LIB_CONVERSION_TOCPU_EXCESSPRODUCT_H

#include "Band.h"

#include "minmax/Numerics/SafeWeights.h"

namespace mlir::minmax {

struct WeightSplit {
  /// Null unless such a step beats the instruction set's usual one.
  static std::optional<WeightSplit> choose(const InstructionSet &isa,
                                           const Layer &layer, int64_t pixels);

  const DotStep *dot;
  /// As `Layer::readWeights`.
  std::vector<int8_t> safe;
  /// Of all filters. `starts` has one more entry than there are filters.
  std::vector<Excess> excess = {};
  std::vector<int32_t> starts = {0};
};

class ExcessProduct {
public:
  /// `pixels` and `columns` are those of the greatest task and panel.
  ExcessProduct(KernelBuilder &kernel, const Layer &layer,
                const WeightSplit &split, int64_t pixels, int64_t columns);

  void readBand(const Band &band, Expr thread);
  /// The sums of `count` filters from `first` on, as [pixel][column].
  Pointer multiply(const Band &band, Expr thread, Expr first, Expr count);

private:
  KernelBuilder &k;
  int64_t channels, width, stride, columns;
  Pointer offsets, weights, starts;
  /// [channel][pixel], then the sums as [column][pixel] and as they are wanted.
  ThreadLocal inputs, byColumn, byPixel;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_EXCESSPRODUCT_H
