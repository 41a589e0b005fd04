#include "minmax/Numerics/HostTensor.h"

#include <gtest/gtest.h>

namespace mlir::minmax {
namespace {

using Values = std::vector<float>;

TEST(HostTensor, Transposes) {
  HostTensor cube{{2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}};
  HostTensor turned = cube.transposed({2, 0, 1});
  EXPECT_EQ(turned.shape, (Shape{2, 2, 3}));
  EXPECT_EQ(turned.values, (Values{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));
}

TEST(HostTensor, BroadcastsBothOperands) {
  HostTensor column{{2, 1}, {10, 20}}, row{{1, 3}, {1, 2, 3}};
  EXPECT_EQ((column + row).values, (Values{11, 12, 13, 21, 22, 23}));
  EXPECT_EQ((row * column).values, (Values{10, 20, 30, 20, 40, 60}));
}

TEST(HostTensor, IsPerChannelAlongTheLastAxisOnly) {
  EXPECT_TRUE((HostTensor{{1, 2}, {1, 2}}.isPerChannel()));
  EXPECT_FALSE((HostTensor{{2, 1}, {1, 2}}.isPerChannel()));
}

} // namespace
} // namespace mlir::minmax
