#include "minmax/Numerics/Format.h"
#include "minmax/Numerics/Packing.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

namespace mlir::minmax {
namespace {

using llvm::APFloat;

// Every value, every tie between two, and the floats on each side of a tie.
TEST(Float8, RoundsAsLlvmDoes) {
  for (auto [kind, semantics] :
       {std::pair{Format::E4M3, &APFloat::Float8E4M3FN()},
        {Format::E5M2, &APFloat::Float8E5M2()}}) {
    Float8 type = Format{kind}.getFloat8();
    for (uint8_t bits = 0; type.decode(bits) < type.largest; ++bits) {
      float value = type.decode(bits),
            tie = (value + type.decode(bits + 1)) / 2;
      EXPECT_EQ(value,
                APFloat(*semantics, llvm::APInt(8, bits)).convertToFloat());
      for (float real : {value, -value, tie, -tie, std::nextafter(tie, 0.0f),
                         std::nextafter(tie, HUGE_VALF)}) {
        APFloat expected(real);
        bool isInexact = false;
        expected.convert(*semantics, APFloat::rmNearestTiesToEven, &isInexact);
        EXPECT_EQ(type.encode(real), expected.bitcastToAPInt().getZExtValue());
      }
    }
    EXPECT_EQ(type.decode(type.encode(-HUGE_VALF)), -type.largest);
  }
}

TEST(Packing, FillsBytesFromTheLowestBits) {
  std::vector<int8_t> codes{1, -2, 3, -8, 7, 0};
  EXPECT_EQ((Packing{4, 3}.pack(codes, 0)),
            (std::vector<int8_t>{static_cast<int8_t>(0xE1), 3, 0x78, 0}));
  for (int offset : {0, 8})
    EXPECT_EQ((Packing{4, 3}.unpack(Packing{4, 3}.pack(codes, offset), offset)),
              codes);
}

} // namespace
} // namespace mlir::minmax
