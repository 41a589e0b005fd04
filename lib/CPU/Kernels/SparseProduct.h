// Late in a network, a ReLU leaves most activations at zero. This product lists
// each pixel's nonzero groups of four channels, and takes only those. It reads
// the weights as the direct kernel packs them, so each task can pick either.

#ifndef MINMAX_LIB_CPU_KERNELS_SPARSEPRODUCT_H
#define MINMAX_LIB_CPU_KERNELS_SPARSEPRODUCT_H

#include "Band.h"
#include "Tile.h"

#include "CPU/Plan/KernelPlan.h"

namespace mlir::minmax {

class SparseProduct {
public:
  /// The sizes are those of the greatest task.
  SparseProduct(KernelBuilder &kernel, const Layer &layer, const Tile &tile,
                int64_t inputPixels, int64_t outputPixels);

  /// Whether `band` has enough zeros to gain from this.
  Expr isWorthIt(const Band &band);

  /// Computes the filters of the runs of `kSparsePanels` panels from `begin` to
  /// `end`.
  void emit(const Band &band, Expr begin, Expr end, Pointer weights,
            Pointer bias, const Epilogue &epilogue);

private:
  Expr findNonzero(Pointer steps) const;
  void listSteps(const Band &band);
  void addChunk(const Band &band, Expr chunk, Pointer weights, Pointer next);

  KernelBuilder &k;
  const Layer &layer;
  const Tile &tile;
  int64_t chunksPerPixel, columns, outputPixels;
  /// For each chunk of channels of each input pixel.
  Pointer lists, counts;
  Pointer sums;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_SPARSEPRODUCT_H
