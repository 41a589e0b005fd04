// How an op is to be quantized, and the settings that say so.

#ifndef MINMAX_NUMERICS_SCHEME_H
#define MINMAX_NUMERICS_SCHEME_H

#include "minmax/Numerics/Format.h"

#include "llvm/Support/Error.h"

namespace mlir::minmax {

enum class Granularity : uint8_t { Tensor, Channel, Group, Token };
enum class RangeMethod : uint8_t { MinMax, Percentile, Kl, Mse };

inline constexpr int64_t kDefaultGroupSize = 128;
/// Smaller groups are quicker in float.
inline constexpr int64_t kMinGroup = 8;
inline constexpr double kDefaultPercentile = 99.99, kDefaultSqnrGoal = 25;

struct WeightScheme {
  Format format{Format::Signed, 8, /*isSymmetric=*/true};
  Granularity granularity = Granularity::Channel;
  int64_t groupSize = kDefaultGroupSize;
  bool usesSsz = false;
  /// Whether the rounding errors of a filter's taps cancel in each channel.
  bool isBalanced = false;
};

struct Scheme {
  WeightScheme weights;
  Format activations;
  Granularity granularity = Granularity::Tensor;
  bool isDynamic = false;
  RangeMethod rangeMethod = RangeMethod::MinMax;
  double percentile = kDefaultPercentile;
  Range clip{-HUGE_VAL, HUGE_VAL};
  std::optional<double> smoothAlpha;
  bool correctsBias = false, equalizes = false, isFloat = false;
  bool isPlain = false;
  double sqnrGoal = kDefaultSqnrGoal;
  /// A bit for each of `getSchemeKeys` that `apply` has met.
  uint32_t given = 0;

  /// Whether one of these keys was set, even if to its default.
  bool gives(llvm::ArrayRef<llvm::StringRef> keys) const;

  /// Whether a setting leaves no choice of how to round.
  bool fixesRounding() const {
    return gives({"activation-type", "activation-granularity", "weight-type",
                  "weight-granularity", "dynamic", "range-method", "clip",
                  "float"});
  }

  /// Applies `settings`, such as "weight-type=i4 dynamic", in order.
  llvm::Error apply(llvm::StringRef settings);
  /// The inverse: each setting that was given or is not its default, after a
  /// space.
  std::string getSettings() const;
  bool operator==(const Scheme &other) const {
    return getSettings() == other.getSettings();
  }
  /// Fails if one of `settings`, which were applied last, makes no sense beside
  /// the rest. Settings from before that no longer apply are just ignored, and
  /// so is an unused size or share if `isOpen` to more settings.
  llvm::Error check(llvm::StringRef settings, bool isOpen) const;

  bool roundsActivations() const {
    return !isFloat && activations.kind != Format::None;
  }
  bool clips() const { return !clip.contains(Scheme().clip); }
  bool isStatic() const { return roundsActivations() && !isDynamic; }
  /// Whether static activations have several scales.
  bool needsChannels() const {
    return isStatic() && (granularity == Granularity::Channel ||
                          granularity == Granularity::Group);
  }
  /// Whether ops pass codes on to each other. If not, each matmul, convolution
  /// and embedding is float to float: it rounds its input, and gives floats.
  bool isIntegerToInteger() const {
    return isStatic() && !needsChannels() && activations.isInteger() &&
           activations.bits <= 8 && weights.format.isInteger() &&
           weights.granularity != Granularity::Group;
  }
};

// NOLINTNEXTLINE(readability-identifier-naming)
inline llvm::hash_code hash_value(const Scheme &scheme) {
  return llvm::hash_value(scheme.getSettings());
}

/// As a setting spells it, such as "channel".
llvm::StringRef getGranularityName(Granularity granularity);

/// Each key of `settings` with its value, which may be empty.
llvm::SmallVector<std::pair<llvm::StringRef, llvm::StringRef>>
splitSettings(llvm::StringRef settings);

/// One setting, as an option of the pipeline and as a key of a recipe.
struct SchemeKey {
  llvm::StringLiteral name, values, help;
  bool (*parse)(Scheme &, llvm::StringRef);
  /// The inverse. It prints a value out of bounds too, for `parse` to refuse.
  std::string (*print)(const Scheme &);
  /// Why its value makes no sense in this scheme, or nothing.
  llvm::StringRef (*findConflict)(const Scheme &, bool isOpen);
};

llvm::ArrayRef<SchemeKey> getSchemeKeys();

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_SCHEME_H
