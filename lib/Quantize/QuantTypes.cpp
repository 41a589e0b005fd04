#include "QuantTypes.h"

#include "minmax/Dialect/Schemes.h"

#include <numeric>

namespace mlir::minmax {

using quant::UniformQuantizedPerAxisType;
using quant::UniformQuantizedSubChannelType;
using quant::UniformQuantizedType;

template <typename QuantType, typename... Parameters>
static Type buildType(MLIRContext *context, Codes codes,
                      const Parameters &...parameters) {
  return QuantType::get(codes.isUnsigned ? 0 : quant::QuantizationFlags::Signed,
                        IntegerType::get(context, codes.bits()),
                        Float32Type::get(context), parameters...,
                        codes.min + codes.offset(), codes.max + codes.offset());
}

Type getQuantType(MLIRContext *context, double scale, int32_t zeroPoint,
                  Codes codes) {
  return buildType<UniformQuantizedType>(context, codes, scale,
                                         zeroPoint + codes.offset());
}

Type getPerAxisType(MLIRContext *context, ArrayRef<double> scales, int64_t axis,
                    Codes codes, Shape zeroPoints) {
  zeroPoints.resize(scales.size());
  for (int64_t &zeroPoint : zeroPoints)
    zeroPoint += codes.offset();
  return buildType<UniformQuantizedPerAxisType>(
      context, codes, scales, zeroPoints, static_cast<int32_t>(axis));
}

static Codes getCodes(quant::QuantizedType type) {
  int32_t offset = getStorageOffset(type);
  return {static_cast<int32_t>(type.getStorageTypeMin() - offset),
          static_cast<int32_t>(type.getStorageTypeMax() - offset), offset != 0};
}

std::vector<Uniform> listParams(Type element) {
  auto type = dyn_cast<quant::QuantizedType>(element);
  if (!type || !type.getExpressedType() || !type.getExpressedType().isF32() ||
      !getFormat(type.getStorageType(), false))
    return {};
  Codes codes = getCodes(type);
  int32_t offset = getStorageOffset(type);
  unsigned width = type.getStorageTypeIntegralWidth();
  std::vector<Uniform> allParams;
  bool isValid = true;
  auto add = [&](double scale, int64_t stored) {
    allParams.push_back({static_cast<float>(scale),
                         static_cast<int32_t>(stored - offset), codes});
    isValid &= std::isnormal(allParams.back().scale) &&
               llvm::isIntN(width, stored - offset);
  };
  if (auto one = dyn_cast<UniformQuantizedType>(type)) {
    add(one.getScale(), one.getZeroPoint());
  } else if (auto axis = dyn_cast<UniformQuantizedPerAxisType>(type)) {
    for (auto [scale, zero] : llvm::zip(axis.getScales(), axis.getZeroPoints()))
      add(scale, zero);
  } else if (auto blocks = dyn_cast<UniformQuantizedSubChannelType>(type)) {
    for (auto [scale, zero] :
         llvm::zip(blocks.getScales().getValues<float>(),
                   blocks.getZeroPoints().getValues<APInt>()))
      add(scale, type.isSigned()
                     ? zero.getSExtValue()
                     : zero.getSExtValue() & ((int64_t{1} << width) - 1));
  }
  return isValid ? allParams : std::vector<Uniform>();
}

HostTensor getScaleShares(Value value) {
  HostTensor shares = splatLike(value, 1);
  if (!hasChannelScales(value.getType()))
    return shares;
  shares.shape.back() = shapeOf(value).back();
  shares.values.clear();
  float coarsest = getParams(value).scale;
  for (Uniform params : listParams(getElementTypeOrSelf(value)))
    shares.values.push_back(params.scale / coarsest);
  return shares;
}

Uniform getParams(Value value) {
  if (hasChannelScales(value.getType()))
    return std::ranges::max(listParams(getElementTypeOrSelf(value)), {},
                            &Uniform::scale);
  auto type = cast<UniformQuantizedType>(getElementTypeOrSelf(value));
  return {static_cast<float>(type.getScale()),
          static_cast<int32_t>(type.getZeroPoint() - getStorageOffset(type)),
          getCodes(type)};
}

bool isPerTensorByte(Value value) {
  auto type = dyn_cast<UniformQuantizedType>(getElementTypeOrSelf(value));
  return type && isa<RankedTensorType>(value.getType()) &&
         type.getStorageTypeIntegralWidth() <= 8 && !listParams(type).empty();
}

//===----------------------------------------------------------------------===//
// Weights
//===----------------------------------------------------------------------===//

static Shape getParameterShape(const QuantizedWeights &weights) {
  Shape shape(weights.shape.size(), 1);
  shape.front() = weights.rows();
  shape.back() = weights.groups();
  return shape;
}

/// Upstream's blocks must divide their axis. If the last group is short, each
/// group becomes several blocks with the same parameters.
static Type getSubChannelType(Builder &b, const QuantizedWeights &weights) {
  Codes codes = weights.format.getCodes();
  int64_t columns = weights.shape.back(),
          block = std::gcd(columns, weights.groupSize);
  std::vector<float> scales;
  // An attribute takes a byte for each integer this narrow.
  std::vector<char> zeroPoints;
  for (int64_t row = 0; row < weights.rows(); ++row) {
    for (int64_t column = 0; column < columns; column += block) {
      int64_t group = row * weights.groups() + column / weights.groupSize;
      scales.push_back(weights.scales[group]);
      zeroPoints.push_back(
          static_cast<char>((weights.zeroPoints[group] + codes.offset()) &
                            ((1 << codes.bits()) - 1)));
    }
  }
  Shape sizes = getParameterShape(weights);
  sizes.back() = columns / block;
  auto shape = RankedTensorType::get(sizes, b.getIntegerType(codes.bits()));
  return buildType<UniformQuantizedSubChannelType>(
      b.getContext(), codes,
      DenseElementsAttr::get(shape.clone(b.getF32Type()), ArrayRef(scales)),
      DenseElementsAttr::getFromRawBuffer(shape, zeroPoints),
      SmallVector<int32_t>{0, static_cast<int32_t>(shape.getRank() - 1)},
      Shape{1, block});
}

/// How many blocks of `weights` were one group before `getSubChannelType`.
static int64_t countBlocksPerGroup(const QuantizedWeights &weights,
                                   ArrayRef<Uniform> allParams) {
  int64_t blocks = weights.groups(), run = 0;
  for (int64_t i = 1; i < static_cast<int64_t>(allParams.size()); ++i)
    if (allParams[i].scale != allParams[i - 1].scale ||
        allParams[i].zeroPoint != allParams[i - 1].zeroPoint)
      run = std::gcd(run, i % blocks);
  return run == 0 || blocks % run == 0 ? 1 : run;
}

static Type getWeightType(Builder &b, const QuantizedWeights &weights,
                          bool mayShare) {
  if (weights.groups() > 1)
    return getSubChannelType(b, weights);
  Codes codes = weights.format.getCodes();
  if (mayShare && llvm::all_equal(weights.scales))
    return getQuantType(b.getContext(), weights.scales.front(),
                        weights.zeroPoints.front(), codes);
  return getPerAxisType(b.getContext(),
                        llvm::to_vector_of<double>(weights.scales), 0, codes,
                        llvm::to_vector_of<int64_t>(weights.zeroPoints));
}

Value createWeight(ImplicitLocOpBuilder &b, const QuantizedWeights &weights,
                   bool mayShare) {
  if (weights.format.isFloat8())
    return createDecode(b, createConstant(b, weights.shape, weights.codes),
                        weights);
  return createCodes(
      b,
      RankedTensorType::get(weights.shape, getWeightType(b, weights, mayShare)),
      weights.codes, weights.format.bits);
}

std::optional<QuantizedWeights> getWeightParameters(Value weight) {
  if (auto decode = weight.getDefiningOp<DecodeOp>())
    return readParameters(decode);
  RankedTensorType type = typeOf(weight);
  std::vector<Uniform> allParams = listParams(type.getElementType());
  if (allParams.empty() || type.getRank() < 2)
    return std::nullopt;
  auto element = cast<quant::QuantizedType>(type.getElementType());
  Format format{Format::Signed,
                static_cast<int>(element.getStorageTypeIntegralWidth())};
  QuantizedWeights weights{
      format, Shape(type.getShape()), type.getShape().back(), {}, {}, {}};
  if (auto blocks = dyn_cast<UniformQuantizedSubChannelType>(element)) {
    if (!llvm::equal(blocks.getQuantizedDimensions(),
                     Shape{0, type.getRank() - 1}) ||
        blocks.getBlockSizes().front() != 1)
      return std::nullopt;
    weights.groupSize = blocks.getBlockSizes().back();
  } else if (auto rows = dyn_cast<UniformQuantizedPerAxisType>(element)) {
    if (rows.getQuantizedDimension() != 0)
      return std::nullopt;
  } else {
    allParams.resize(weights.rows(), Uniform(allParams.front()));
  }
  if (static_cast<int64_t>(allParams.size()) !=
      weights.rows() * weights.groups())
    return std::nullopt;
  int64_t blocks = weights.groups(),
          run = countBlocksPerGroup(weights, allParams);
  weights.groupSize *= run;
  for (auto [index, params] : llvm::enumerate(allParams)) {
    if (index % blocks % run != 0)
      continue;
    weights.scales.push_back(params.scale);
    weights.zeroPoints.push_back(static_cast<int8_t>(params.zeroPoint));
  }
  return weights;
}

std::pair<Value, Value> createParameters(ImplicitLocOpBuilder &b,
                                         const QuantizedWeights &weights) {
  Shape shape = getParameterShape(weights);
  Value scales = createConstant(b, shape, weights.scales);
  return {scales,
          createConstant(b, shape,
                         weights.hasZeroPoints() ? weights.zeroPoints
                                                 : std::vector<int8_t>(1))};
}

TypeAttr getFloat8Attr(MLIRContext *context, Format format) {
  return format.isFloat8() ? TypeAttr::get(getFormatType(context, format))
                           : TypeAttr();
}

Value createDecode(ImplicitLocOpBuilder &b, Value codes,
                   const QuantizedWeights &weights) {
  auto [scales, zeroPoints] = createParameters(b, weights);
  return DecodeOp::create(b, typeOf(codes).clone(b.getF32Type()), codes, scales,
                          zeroPoints, weights.groupSize,
                          getFloat8Attr(b.getContext(), weights.format));
}

} // namespace mlir::minmax
