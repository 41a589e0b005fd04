// The features of an Arm processor, as Linux reports them. LLVM's own probe
// overlooks the dot product. Free of LLVM, so that a test can build it for Arm.

#ifndef MINMAX_CPU_TARGETS_ARMFEATURES_H
#define MINMAX_CPU_TARGETS_ARMFEATURES_H

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace mlir::minmax {

struct ArmFeature {
  /// LLVM's name for it.
  const char *name;
  /// In the value of `getauxval(word)`.
  unsigned word, bit;

  bool isOnHost() const;
};

inline constexpr unsigned kHwcap = 16, kHwcap2 = 26;
inline constexpr ArmFeature kArmFeatures[] = {
    {"neon", kHwcap, 1}, {"dotprod", kHwcap, 20}, {"i8mm", kHwcap2, 13}};

inline bool ArmFeature::isOnHost() const {
#if defined(__aarch64__) && defined(__linux__)
  static_assert(kHwcap == AT_HWCAP && kHwcap2 == AT_HWCAP2);
  return (getauxval(word) >> bit & 1) != 0;
#else
  return false;
#endif
}

} // namespace mlir::minmax

#endif // MINMAX_CPU_TARGETS_ARMFEATURES_H
