#include "minmax/Numerics/Scheme.h"

#include <gtest/gtest.h>

using namespace mlir::minmax;

namespace {

TEST(Scheme, EachSettingPrintsWhatWasParsedAndChangesNoOther) {
  for (llvm::StringRef setting :
       {"activation-type=u16", "activation-type=none", "weight-type=f8e4m3",
        "weight-type=i2", "activation-symmetric=true", "weight-symmetric=false",
        "activation-granularity=token", "weight-granularity=tensor",
        "group-size=7", "dynamic=true", "range-method=mse",
        "percentile=99.99999999999", "weight-method=ssz", "clip=-inf,0.1",
        "smooth-alpha=0", "bias-correction=true", "equalize=true",
        "float=true"}) {
    Scheme scheme;
    ASSERT_EQ(llvm::toString(scheme.apply(setting)), "");
    std::string changed;
    for (const SchemeKey &key : getSchemeKeys())
      if (key.print(scheme) != key.print(Scheme()))
        changed += (key.name + "=" + key.print(scheme)).str();
    EXPECT_EQ(changed, setting);
  }
}

} // namespace
