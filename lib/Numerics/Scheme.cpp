#include "minmax/Numerics/Scheme.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace mlir::minmax {
using llvm::StringRef;

// In the order of their enums.
static constexpr StringRef kGranularities[] = {"tensor", "channel", "group",
                                               "token"};
static constexpr StringRef kRangeMethods[] = {"minmax", "percentile", "kl",
                                              "mse"};
static constexpr StringRef kWeightMethods[] = {"minmax", "ssz"};
static constexpr StringRef kWeightRoundings[] = {"nearest", "balanced"};

template <typename Enum>
static bool pick(Enum &choice, StringRef text,
                 llvm::ArrayRef<StringRef> names) {
  choice = static_cast<Enum>(llvm::find(names, text) - names.begin());
  return llvm::is_contained(names, text);
}

/// A flag without a value is on.
static bool parseFlag(bool &flag, StringRef text) {
  flag = text.empty() || text.equals_insensitive("true") || text == "1";
  return flag || text.equals_insensitive("false") || text == "0";
}

static bool parseFormat(Format &format, StringRef text) {
  std::optional<Format> parsed = Format::parse(text, format.isSymmetric);
  format = parsed.value_or(format);
  return parsed.has_value();
}

static bool parseNumber(double &number, StringRef text, double low,
                        double high) {
  return !text.getAsDouble(number) && number >= low && number <= high;
}

template <typename Enum>
static std::string printChoice(Enum choice, llvm::ArrayRef<StringRef> names) {
  auto index = static_cast<size_t>(choice);
  return index < names.size() ? names[index].str() : std::to_string(index);
}

static std::string printFlag(bool flag) { return flag ? "true" : "false"; }

/// The shortest text that reads back as `number`.
static std::string printNumber(double number) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number).ptr};
}

/// For a setting about activations, if it `isSet` to other than its default.
static StringRef needActivations(const Scheme &s, bool isSet) {
  return isSet && s.activations.kind == Format::None
             ? "activation-type=none leaves activations in float"
             : "";
}

static StringRef findRangeConflict(const Scheme &s, bool) {
  if (s.rangeMethod == RangeMethod::MinMax)
    return "";
  if (s.isDynamic)
    return "dynamic ranges come from each input, not from a histogram";
  if (s.granularity != Granularity::Tensor)
    return "a histogram describes a whole tensor, so it needs "
           "activation-granularity=tensor";
  if (s.activations.isFloat8() && s.rangeMethod != RangeMethod::Percentile)
    return "it assumes equal steps, which 8-bit floats do not have";
  return needActivations(s, true);
}

static StringRef neverConflicts(const Scheme &, bool) { return ""; }

llvm::ArrayRef<SchemeKey> getSchemeKeys() {
  constexpr int64_t kMaxGroupSize = 32768;
  static const SchemeKey keys[] = {
      {"activation-type", "i8, u8, i4, u4, i16, u16, f8e4m3, f8e5m2 or none",
       "The type of activations; none quantizes only weights (default i8)",
       [](Scheme &s, StringRef text) {
         return parseFormat(s.activations, text) &&
                llvm::is_contained({4, 8, 16}, s.activations.bits);
       },
       [](const Scheme &s) { return s.activations.getName(); }, neverConflicts},
      {"weight-type", "i2 to i8, u2 to u8, f8e4m3 or f8e5m2",
       "The type of weights (default i8)",
       [](Scheme &s, StringRef text) {
         return parseFormat(s.weights.format, text) &&
                s.weights.format.bits <= 8 && text != "none";
       },
       [](const Scheme &s) { return s.weights.format.getName(); },
       neverConflicts},
      {"activation-symmetric", "true or false",
       "Give activations no zero point (default false)",
       [](Scheme &s, StringRef text) {
         return parseFlag(s.activations.isSymmetric, text);
       },
       [](const Scheme &s) { return printFlag(s.activations.isSymmetric); },
       [](const Scheme &s, bool) {
         return needActivations(s, s.activations.isSymmetric);
       }},
      {"weight-symmetric", "true or false",
       "Give weights no zero point (default true)",
       [](Scheme &s, StringRef text) {
         return parseFlag(s.weights.format.isSymmetric, text);
       },
       [](const Scheme &s) { return printFlag(s.weights.format.isSymmetric); },
       [](const Scheme &s, bool) -> StringRef {
         return s.weights.format.isFloat8() && !s.weights.format.isSymmetric
                    ? "8-bit floats have no zero point"
                    : "";
       }},
      {"activation-granularity", "tensor, channel, group or token",
       "What shares an activation scale (default tensor)",
       [](Scheme &s, StringRef text) {
         return pick(s.granularity, text, kGranularities);
       },
       [](const Scheme &s) {
         return printChoice(s.granularity, kGranularities);
       },
       [](const Scheme &s, bool) -> StringRef {
         if (s.granularity == Granularity::Token && s.isStatic())
           return "a token's range is known only at run time; add dynamic=true";
         return needActivations(s, s.granularity != Granularity::Tensor);
       }},
      {"weight-granularity", "tensor, channel or group",
       "What shares a weight scale (default channel)",
       [](Scheme &s, StringRef text) {
         return pick(s.weights.granularity, text,
                     llvm::ArrayRef(kGranularities).drop_back());
       },
       [](const Scheme &s) {
         return printChoice(s.weights.granularity, kGranularities);
       },
       neverConflicts},
      {"group-size", "a whole number from 1 to 32768",
       "Input channels per group (default 128)",
       [](Scheme &s, StringRef text) {
         int64_t &size = s.weights.groupSize;
         return !text.getAsInteger(10, size) && size > 0 &&
                size <= kMaxGroupSize;
       },
       [](const Scheme &s) { return std::to_string(s.weights.groupSize); },
       [](const Scheme &s, bool isOpen) -> StringRef {
         return isOpen || s.weights.groupSize == kDefaultGroupSize ||
                        s.weights.granularity == Granularity::Group ||
                        s.granularity == Granularity::Group
                    ? ""
                    : "nothing has groups; add weight-granularity=group";
       }},
      {"dynamic", "true or false",
       "Take activation ranges from each input at run time (default false)",
       [](Scheme &s, StringRef text) { return parseFlag(s.isDynamic, text); },
       [](const Scheme &s) { return printFlag(s.isDynamic); },
       [](const Scheme &s, bool) { return needActivations(s, s.isDynamic); }},
      {"range-method", "minmax, percentile, kl or mse",
       "How to choose activation ranges (default minmax)",
       [](Scheme &s, StringRef text) {
         return pick(s.rangeMethod, text, kRangeMethods);
       },
       [](const Scheme &s) {
         return printChoice(s.rangeMethod, kRangeMethods);
       },
       findRangeConflict},
      {"percentile", "a number from 50 to 100",
       "The share of values to keep, in percent (default 99.99)",
       [](Scheme &s, StringRef text) {
         return parseNumber(s.percentile, text, 50, 100);
       },
       [](const Scheme &s) { return printNumber(s.percentile); },
       [](const Scheme &s, bool isOpen) -> StringRef {
         return isOpen || s.percentile == kDefaultPercentile ||
                        s.rangeMethod == RangeMethod::Percentile
                    ? ""
                    : "only range-method=percentile uses it";
       }},
      {"weight-method", "minmax or ssz",
       "How to choose weight scales (default minmax)",
       [](Scheme &s, StringRef text) {
         return pick(s.weights.usesSsz, text, kWeightMethods);
       },
       [](const Scheme &s) {
         return printChoice(s.weights.usesSsz, kWeightMethods);
       },
       [](const Scheme &s, bool) -> StringRef {
         return s.weights.usesSsz && s.weights.format.isFloat8()
                    ? "it assumes equal steps, which 8-bit floats do not have"
                    : "";
       }},
      {"weight-rounding", "nearest or balanced",
       "Whether the errors of a convolution's taps are made to cancel "
       "(default: balanced after `minmax calibrate`)",
       [](Scheme &s, StringRef text) {
         return pick(s.weights.isBalanced, text, kWeightRoundings);
       },
       [](const Scheme &s) {
         return printChoice(s.weights.isBalanced, kWeightRoundings);
       },
       [](const Scheme &s, bool) -> StringRef {
         return s.weights.isBalanced && s.weights.format.isFloat8()
                    ? "it assumes equal steps, which 8-bit floats do not have"
                    : "";
       }},
      {"clip", "LOW,HIGH with LOW <= 0 <= HIGH, or none",
       "Narrow every activation range to this one (default none)",
       [](Scheme &s, StringRef text) {
         s.clip = Scheme().clip;
         auto [low, high] = text.split(',');
         return text == "none" || (parseNumber(s.clip.min, low, -HUGE_VAL, 0) &&
                                   parseNumber(s.clip.max, high, 0, HUGE_VAL) &&
                                   s.clip.width() > 0);
       },
       [](const Scheme &s) {
         return printNumber(s.clip.min) + "," + printNumber(s.clip.max);
       },
       [](const Scheme &s, bool) { return needActivations(s, s.clips()); }},
      {"smooth-alpha", "a number from 0 to 1, or off",
       "Apply SmoothQuant to linear layers, with this strength (default off)",
       [](Scheme &s, StringRef text) {
         s.smoothAlpha.reset();
         return text == "off" ||
                parseNumber(s.smoothAlpha.emplace(), text, 0, 1);
       },
       [](const Scheme &s) {
         return s.smoothAlpha ? printNumber(*s.smoothAlpha) : "off";
       },
       [](const Scheme &s, bool) {
         return needActivations(s, s.smoothAlpha.has_value());
       }},
      {"bias-correction", "true or false",
       "Add to each bias what rounding the weights takes from the mean output "
       "(default: where calibration recorded the means)",
       [](Scheme &s, StringRef text) {
         return parseFlag(s.correctsBias, text);
       },
       [](const Scheme &s) { return printFlag(s.correctsBias); },
       neverConflicts},
      {"equalize", "true or false",
       "Even out the channel ranges of adjacent layers' weights (default "
       "false)",
       [](Scheme &s, StringRef text) { return parseFlag(s.equalizes, text); },
       [](const Scheme &s) { return printFlag(s.equalizes); }, neverConflicts},
      {"float", "true or false",
       "Quantize nothing, but for what a recipe says (default false)",
       [](Scheme &s, StringRef text) { return parseFlag(s.isFloat, text); },
       [](const Scheme &s) { return printFlag(s.isFloat); }, neverConflicts},
      {"plain-minmax", "true or false",
       "Give each tensor one MinMax range, and choose nothing by noise "
       "(default false)",
       [](Scheme &s, StringRef text) { return parseFlag(s.isPlain, text); },
       [](const Scheme &s) { return printFlag(s.isPlain); }, neverConflicts},
      {"sqnr-goal", "a number from 0 to 100",
       "The SQNR in dB below which layers may get slower, more exact schemes "
       "(default 25)",
       [](Scheme &s, StringRef text) {
         return parseNumber(s.sqnrGoal, text, 0, 100);
       },
       [](const Scheme &s) { return printNumber(s.sqnrGoal); }, neverConflicts},
  };
  return keys;
}

StringRef getGranularityName(Granularity granularity) {
  return kGranularities[llvm::to_underlying(granularity)];
}

llvm::SmallVector<std::pair<StringRef, StringRef>>
splitSettings(StringRef settings) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(settings, words);
  return llvm::to_vector(
      llvm::map_range(words, [](StringRef word) { return word.split('='); }));
}

std::string Scheme::getSettings() const {
  std::string settings;
  for (const SchemeKey &key : getSchemeKeys())
    if (gives({key.name}) || key.print(*this) != key.print(Scheme()))
      settings += (" " + key.name + "=" + key.print(*this)).str();
  return settings;
}

static llvm::Error forEachSetting(
    StringRef settings,
    llvm::function_ref<llvm::Error(const SchemeKey &, StringRef)> visit) {
  for (auto [name, value] : splitSettings(settings)) {
    const SchemeKey *key =
        llvm::find_if(getSchemeKeys(), [&](const SchemeKey &known) {
          return known.name == name;
        });
    if (key == getSchemeKeys().end())
      return llvm::createStringError("unknown setting '" + name + "'");
    if (llvm::Error error = visit(*key, value))
      return error;
  }
  return llvm::Error::success();
}

bool Scheme::gives(llvm::ArrayRef<StringRef> keys) const {
  return llvm::any_of(llvm::enumerate(getSchemeKeys()), [&](auto key) {
    return (given >> key.index() & 1) != 0 &&
           llvm::is_contained(keys, key.value().name);
  });
}

llvm::Error Scheme::apply(StringRef settings) {
  return forEachSetting(settings, [&](const SchemeKey &key, StringRef value) {
    given |= 1U << (&key - getSchemeKeys().begin());
    return key.parse(*this, value)
               ? llvm::Error::success()
               : llvm::createStringError("expected " + key.name + " to be " +
                                         key.values + ", but got '" + value +
                                         "'");
  });
}

llvm::Error Scheme::check(StringRef settings, bool isOpen) const {
  return forEachSetting(settings, [&](const SchemeKey &key, StringRef value) {
    StringRef reason = key.findConflict(*this, isOpen);
    return reason.empty() ? llvm::Error::success()
                          : llvm::createStringError("cannot use " + key.name +
                                                    (value.empty() ? "" : "=") +
                                                    value + ": " + reason);
  });
}

} // namespace mlir::minmax
