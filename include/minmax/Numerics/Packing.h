// Several narrow codes to a byte.

#ifndef MINMAX_NUMERICS_PACKING_H
#define MINMAX_NUMERICS_PACKING_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace mlir::minmax {

/// Each row starts a byte, and each byte is filled from its lowest bits.
struct Packing {
  /// Per code: 2, 4 or 8.
  int bits;
  int64_t rowLength;

  static int getBitsFor(int width) {
    return width <= 2 ? 2 : width <= 4 ? 4 : 8;
  }

  int64_t perByte() const { return 8 / bits; }
  int64_t rowBytes() const { return (rowLength + perByte() - 1) / perByte(); }

  /// `offset` is added to each code as it is stored.
  std::vector<int8_t> pack(llvm::ArrayRef<int8_t> codes, int offset) const;
  std::vector<int8_t> unpack(llvm::ArrayRef<int8_t> bytes, int offset) const;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_PACKING_H
