#include "minmax/Numerics/Packing.h"

namespace mlir::minmax {

// With the width known, these loops vectorize.

template <int Bits>
static void packRow(const int8_t *__restrict codes, int64_t count, int offset,
                    int8_t *__restrict bytes) {
  constexpr int kPerByte = 8 / Bits;
  auto join = [&](int64_t byte, int64_t fields) {
    int all = 0;
    for (int i = 0; i < fields; ++i)
      all |= ((codes[byte * kPerByte + i] + offset) & ((1 << Bits) - 1))
             << (i * Bits);
    bytes[byte] = static_cast<int8_t>(all);
  };
  for (int64_t byte = 0; byte < count / kPerByte; ++byte)
    join(byte, kPerByte);
  if (count % kPerByte != 0)
    join(count / kPerByte, count % kPerByte);
}

template <int Bits>
static void unpackRow(const int8_t *__restrict bytes, int64_t count, int offset,
                      int8_t *__restrict codes) {
  constexpr int kPerByte = 8 / Bits;
  auto split = [&](int64_t byte, int64_t fields) {
    for (int i = 0; i < fields; ++i) {
      int field = (static_cast<uint8_t>(bytes[byte]) >> (i * Bits)) - offset;
      auto atTop =
          static_cast<int8_t>(static_cast<uint8_t>(field) << (8 - Bits));
      codes[byte * kPerByte + i] = static_cast<int8_t>(atTop >> (8 - Bits));
    }
  };
  for (int64_t byte = 0; byte < count / kPerByte; ++byte)
    split(byte, kPerByte);
  if (count % kPerByte != 0)
    split(count / kPerByte, count % kPerByte);
}

std::vector<int8_t> Packing::pack(llvm::ArrayRef<int8_t> codes,
                                  int offset) const {
  auto step = bits == 2 ? packRow<2> : bits == 4 ? packRow<4> : packRow<8>;
  int64_t rows = static_cast<int64_t>(codes.size()) / rowLength;
  std::vector<int8_t> bytes(rows * rowBytes());
  for (int64_t row = 0; row < rows; ++row)
    step(&codes[row * rowLength], rowLength, offset, &bytes[row * rowBytes()]);
  return bytes;
}

std::vector<int8_t> Packing::unpack(llvm::ArrayRef<int8_t> bytes,
                                    int offset) const {
  auto step = bits == 2   ? unpackRow<2>
              : bits == 4 ? unpackRow<4>
                          : unpackRow<8>;
  int64_t rows = static_cast<int64_t>(bytes.size()) / rowBytes();
  std::vector<int8_t> codes(rows * rowLength);
  for (int64_t row = 0; row < rows; ++row)
    step(&bytes[row * rowBytes()], rowLength, offset, &codes[row * rowLength]);
  return codes;
}

} // namespace mlir::minmax
