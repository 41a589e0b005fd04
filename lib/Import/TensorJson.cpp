#include "TensorJson.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/IO/InputFile.h"

namespace mlir::minmax {
namespace json = llvm::json;

template <typename T>
static json::Value writeNumber(T number) {
  if (std::isinf(static_cast<double>(number)))
    return number < 0 ? "-inf" : "inf";
  return number;
}

/// On one line, since a line per number would be most of the file.
template <typename T>
static void writeList(json::OStream &out, StringRef key,
                      const std::vector<T> &numbers) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) {
    os << json::Value(
        json::Array(llvm::map_to_vector(numbers, writeNumber<T>)));
  });
  out.attributeEnd();
}

void writeTensor(json::OStream &out, const TensorObserver &tensor) {
  if (!tensor.range.isEmpty()) {
    out.attribute("min", writeNumber(tensor.range.min));
    out.attribute("max", writeNumber(tensor.range.max));
  }
  if (tensor.sawNaN)
    out.attribute("nan", true);
  if (const ChannelObserver &channels = tensor.channels;
      !channels.lowest.empty())
    out.attributeObject(kPerChannelKey, [&] {
      writeList(out, "lowest", channels.lowest);
      writeList(out, "highest", channels.highest);
      if (channels.sums.empty())
        return;
      writeList(out, "sums", channels.sums);
      out.attribute("rows", channels.rows);
      if (channels.squares.empty())
        return;
      writeList(out, "squares", channels.squares);
      writeList(out, "square_fractions", channels.squareFractions);
    });
  if (tensor.sensitivity)
    out.attributeObject(kSensitivityKey, [&] {
      out.attribute("sample", tensor.sampleHash);
      out.attribute("gain", tensor.sensitivity->gain);
      writeList(out, "levels", tensor.sensitivity->levels);
      writeList(out, "token_widths", tensor.sensitivity->tokenWidths);
    });
  if (tensor.histogram)
    out.attributeObject(kValueCountsKey, [&] {
      out.attribute("exponent", tensor.histogram->exponent);
      out.attribute("zeros", tensor.histogram->zeros);
      writeList(out, "negative", tensor.histogram->negative);
      writeList(out, "positive", tensor.histogram->positive);
    });
}

/// Small enough that a double holds it, and that merging cannot overflow.
static std::optional<int64_t> getWhole(const json::Value *value) {
  double number = value ? value->getAsNumber().value_or(NAN) : NAN;
  if (std::abs(number) < 0x1p48 && number == std::trunc(number))
    return static_cast<int64_t>(number);
  return std::nullopt;
}

template <typename T>
static bool parseList(const json::Object &object, StringRef key,
                      std::vector<T> &numbers) {
  const json::Array *list = object.getArray(key);
  return list && llvm::all_of(*list, [&](const json::Value &value) {
           double number = getNumber(&value).value_or(NAN);
           if (std::isnan(number) ||
               (std::is_integral_v<T> && !getWhole(&value)))
             return false;
           numbers.push_back(static_cast<T>(number));
           return true;
         });
}

static bool parse(const json::Object *entry, ChannelObserver &channels) {
  if (!entry || !parseList(*entry, "lowest", channels.lowest) ||
      !parseList(*entry, "highest", channels.highest) ||
      !llvm::equal(channels.lowest, channels.highest, std::less_equal<>()))
    return false;
  if (!entry->get("sums"))
    return true;
  channels.rows = getWhole(entry->get("rows")).value_or(-1);
  auto parseSums = [&](StringRef key, std::vector<double> &sums) {
    return parseList(*entry, key, sums) &&
           sums.size() == channels.lowest.size() &&
           llvm::all_of(sums, [](double sum) { return std::isfinite(sum); });
  };
  return parseSums("sums", channels.sums) && channels.rows >= 0 &&
         (!entry->get("squares") ||
          (parseSums("squares", channels.squares) &&
           parseSums("square_fractions", channels.squareFractions)));
}

static bool parseSensitivity(const json::Object *entry,
                             TensorObserver &tensor) {
  if (!entry)
    return false;
  Sensitivity &sensitivity = tensor.sensitivity.emplace();
  tensor.sampleHash = getWhole(entry->get("sample")).value_or(-1);
  sensitivity.gain = static_cast<float>(entry->getNumber("gain").value_or(NAN));
  return tensor.sampleHash >= 0 &&
         parseList(*entry, "levels", sensitivity.levels) &&
         parseList(*entry, "token_widths", sensitivity.tokenWidths) &&
         sensitivity.isValid();
}

static bool parse(const json::Object *entry, Histogram &histogram) {
  if (!entry)
    return false;
  histogram.exponent = static_cast<int>(std::clamp<int64_t>(
      getWhole(entry->get("exponent")).value_or(INT_MAX), INT_MIN, INT_MAX));
  histogram.zeros = getWhole(entry->get("zeros")).value_or(-1);
  return parseList(*entry, "negative", histogram.negative) &&
         parseList(*entry, "positive", histogram.positive) &&
         histogram.isValid();
}

std::optional<TensorObserver> parseTensor(const json::Object *entry) {
  TensorObserver tensor;
  if (!entry || (entry->get("nan") && !entry->getBoolean("nan")) ||
      (entry->get(kPerChannelKey) &&
       !parse(entry->getObject(kPerChannelKey), tensor.channels)) ||
      (entry->get(kSensitivityKey) &&
       !parseSensitivity(entry->getObject(kSensitivityKey), tensor)) ||
      (entry->get(kValueCountsKey) &&
       !parse(entry->getObject(kValueCountsKey), tensor.histogram.emplace())))
    return std::nullopt;
  tensor.sawNaN = entry->getBoolean("nan").value_or(false);
  if (!entry->get("min") && !entry->get("max"))
    return tensor;
  std::optional<double> min = getNumber(entry->get("min")),
                        max = getNumber(entry->get("max"));
  if (!min || !max || !(*min <= *max))
    return std::nullopt;
  tensor.range = {*min, *max};
  return tensor;
}

} // namespace mlir::minmax
